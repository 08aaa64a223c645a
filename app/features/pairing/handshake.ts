import * as v from 'valibot'
import { Bootstrap } from '../../../shared/config/swarm.ts'
import { PurserError } from '../../../shared/errors.ts'
import type { Api } from '../../../shared/messages/api.ts'
import { DeviceName } from '../../../shared/messages/devices.ts'
import { PAIRING_FORMAT } from '../../../shared/messages/unlock-api.ts'
import { hex } from '../../../shared/schema.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import { refuseNewer } from '../../../shared/store/format.ts'

const INVITE_PREFIX = 'purser-pair-'

/** `key` is where the inviting process listens, and `seed` makes the only key that it lets in. */
const Invite = v.object({ key: hex(32), seed: hex(32), expiresAt: v.number(), bootstrap: Bootstrap })
export type Invite = v.InferOutput<typeof Invite>

const DeviceSide = v.object({
  name: DeviceName,
  key: hex(32),
  linkKey: hex(32),
  unlockKey: hex(32),
  nonce: hex(32),
})
export type DeviceSide = v.InferOutput<typeof DeviceSide>

const ServerSide = v.object({ hostKey: hex(32), isolateKey: hex(32), nonce: hex(32) })
export type ServerSide = v.InferOutput<typeof ServerSide>

/**
 * The device commits to its side before it sees the server's, and shows it only after. So someone in
 * between must choose keys blind, and gets one guess at making the two codes agree.
 */
export const handshakeApi = {
  commit: { params: v.object({ digest: hex(32) }), result: ServerSide },
  reveal: { params: DeviceSide, result: v.object({}) },
  /** The codes matched at the device. Answered once they matched at the server, and the device is listed. */
  accept: { params: v.object({}), result: v.object({}) },
} satisfies Api

/** Six digits that depend on every key of both sides. */
export function codeOf(device: DeviceSide, server: ServerSide): string {
  const number = BigInt(`0x${digestOf(['purser/pairing@1', device, server])}`) % 1_000_000n
  return String(number).padStart(6, '0').replace(/^.../, '$& ')
}

export function encodeInvite({ key, seed, expiresAt, bootstrap }: Invite): string {
  const rest = Buffer.from(JSON.stringify([expiresAt, bootstrap].filter(Boolean)))
  const bytes = Buffer.concat([Buffer.of(PAIRING_FORMAT), Buffer.from(key + seed, 'hex'), rest])
  return INVITE_PREFIX + bytes.toString('base64url')
}

/** Takes an invite as it is pasted: in quotes, or broken over lines. */
export function decodeInvite(text: string): Invite {
  const compact = text.replace(/[\s"'`]/g, '')
  const bytes = Buffer.from(
    compact.startsWith(INVITE_PREFIX) ? compact.slice(INVITE_PREFIX.length) : '',
    'base64url',
  )
  refuseNewer('The invite', bytes[0], PAIRING_FORMAT)
  try {
    const [expiresAt, bootstrap] = JSON.parse(bytes.toString('utf8', 65))
    return v.parse(Invite, {
      key: bytes.toString('hex', 1, 33),
      seed: bytes.toString('hex', 33, 65),
      expiresAt,
      bootstrap,
    })
  } catch (cause) {
    const hint = `Copy all that \`purser pair\` printed on the server, from "${INVITE_PREFIX}" on.`
    throw new PurserError('invalid_invite', 'This is not a whole invite.', hint, cause)
  }
}

export const notPaired = (message: string): PurserError =>
  new PurserError('pairing_failed', message, 'Run `purser pair` on the server for a new invite.')
