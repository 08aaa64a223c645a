import type { SecretStream } from 'hyperdht'
import * as v from 'valibot'
import { hex } from '../schema.ts'
import type { Api } from './api.ts'
import { type Handler, type Link, openLink } from './link.ts'

const FRAME_BYTES = 1024 * 1024

/** What the daemon asks of the swarm worker's part that serves paired devices. */
export const relayApi = {
  /** Listens under `seed` for these devices, and cuts off every other. */
  'devices/admit': {
    params: v.object({ seed: hex(32), socket: v.string(), linkKeys: v.array(hex(32)) }),
    result: v.object({}),
  },
} satisfies Api

/** A message may be larger than the 16 MiB that one write to an encrypted stream holds. */
export function writeInFrames(stream: SecretStream, bytes: Buffer): void {
  for (let at = 0; at < bytes.length; at += FRAME_BYTES) stream.write(bytes.subarray(at, at + FRAME_BYTES))
}

export function linkOver(stream: SecretStream, handle?: Handler): Link {
  const write = (line: string): void => writeInFrames(stream, Buffer.from(line))
  return openLink({ on: stream.on.bind(stream), destroy: () => stream.destroy(), write }, handle)
}
