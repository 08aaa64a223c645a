import { randomBytes, randomInt } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { ensureDaemon } from '../daemon/client.ts'
import { listenAt } from '../daemon/web.ts'
import type { Home } from '../home/home.ts'
import { agentToken } from '../home/token.ts'
import { newKeys, type OwnerKeys } from '../owner/keys.ts'
import { unlock } from '../owner/unlock.ts'
import { initHome } from '../owner/vault.ts'

/** A throwaway wallet, with all that its agent and its owner need. */
export interface SandboxWallet {
  home: string
  url: string
  agentToken: string
  passphrase: string
  address: string
}

/** The contents of config.json and policy.yaml. */
export interface Drafts {
  config: { http: { port: number }; chains: Record<string, unknown>; [key: string]: unknown }
  policy: string
}

/** The wallets of one sandbox share a passphrase, since Argon2id is slow on purpose. */
export interface SandboxOwner {
  passphrase: string
  keys: OwnerKeys
}

export async function newOwner(): Promise<SandboxOwner> {
  const passphrase = `sandbox-${randomBytes(9).toString('hex')}`
  return { passphrase, keys: await newKeys(passphrase) }
}

const portTaken = (problem: string): PurserError =>
  new PurserError(
    'port_unavailable',
    `The sandbox cannot listen: ${problem}`,
    'Add --port 0 for a free port.',
  )

/** `port` if it is free, or for 0 any free one. Written into the config, it outlasts a restart of the daemon. */
export async function freePort(port: number, tries = 20): Promise<number> {
  // Below the range from which systems number outgoing connections, one of which could take it meanwhile.
  const wanted = port || randomInt(20_000, 32_768)
  const probe = createServer()
  try {
    await listenAt(probe, wanted)
  } catch (error) {
    if (port === 0 && tries > 1) return freePort(0, tries - 1)
    throw portTaken(messageOf(error))
  }
  await once(probe.close(), 'close')
  return wanted
}

/** Makes a new wallet, marked as a sandbox's, and returns its address. */
export async function createWallet(home: Home, { keys }: SandboxOwner, drafts: Drafts): Promise<string> {
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  writeFileSync(home.config, `${JSON.stringify(drafts.config, null, 2)}\n`)
  writeFileSync(home.policy, drafts.policy)
  return v.parse(v.string(), (await initHome(home, keys, { sandbox: true })).address)
}

/** Starts the wallet's daemon, unlocked. */
export async function openWallet(home: Home, owner: SandboxOwner, address: string): Promise<SandboxWallet> {
  await unlock(home, owner.keys)
  const daemon = await ensureDaemon(home)
  const { url, httpProblem = '' } = await daemon.call('purser/status', {}).finally(daemon.link.close)
  if (!url) throw portTaken(httpProblem)
  return { home: home.dir, url, agentToken: agentToken(home), passphrase: owner.passphrase, address }
}
