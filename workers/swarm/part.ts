import type HyperDHT from 'hyperdht'
import type { Link } from '../../shared/messages/link.ts'

/** What the swarm worker offers to its parts. */
export interface Surroundings {
  home: string
  /** Shared by all parts, and destroyed by the worker. */
  dht: HyperDHT
  /** A method sent here reaches the daemon's part with the same prefix. */
  daemon: Pick<Link, 'notify' | 'request'>
  log(message: string): void
}

/** A part is opened by the first call to one of its methods. */
export interface Part {
  handle(method: string, params: unknown): unknown
  close(): Promise<void>
}

export type OpenPart = (surroundings: Surroundings) => Part | Promise<Part>
