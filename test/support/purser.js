// Real homes, daemons and isolates for tests. Every chain that a test does not start is disabled.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import * as v from 'valibot'
import { connectDaemon, ensureDaemon, stopDaemon } from '../../app/daemon/client.ts'
import { readDraft, readSealed } from '../../app/home/drafts.ts'
import { findHome } from '../../app/home/home.ts'
import { built } from '../../app/home/install.ts'
import { agentToken } from '../../app/home/token.ts'
import { approve, seal } from '../../app/owner/actions.ts'
import { asOwner } from '../../app/owner/session.ts'
import { unlock } from '../../app/owner/unlock.ts'
import { initHome } from '../../app/owner/vault.ts'
import { TESTNET_CHAINS } from '../../shared/config/network.ts'
import { checksummed } from '../../shared/families/evm/address.ts'
import { KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { sleep } from '../../shared/time.ts'
import { startChain } from './chain.js'
import { sharedKeys } from './keys.js'

export const PASSPHRASE = 'a passphrase for tests'
export const PURSER = built('purser.js')

/** The nth of a fixed series of unrelated addresses. */
export const recipient = (n) => checksummed(`0x${digestOf(['recipient', n]).slice(0, 40)}`)

/** A policy with these limits, in YAML flow style, that vouches for the first `trusted` recipients. */
export function policyWith(limits, { trusted = 3, rest = '' } = {}) {
  const contacts = Array.from({ length: trusted }, (_, n) => `{ name: Payee ${n}, address: ${recipient(n)} }`)
  return `schema: purser/policy@1\nlimits: [${limits.map((limit) => `{ ${limit} }`).join(', ')}]\nlists:\n  trusted-recipients: [${contacts.join(', ')}]\n${rest}`
}

export const ROOMY = [
  'type: max_per_day, symbol: USDT, amount: 1000',
  'type: max_per_day, symbol: ETH, amount: 10',
]

export const TEN_A_DAY = ['type: max_per_day, symbol: USDT, amount: 10']

/** The rules that a proposal or a simulation names. */
export const rules = ({ violations }) => violations.map(({ rule }) => rule)

/** Polls until `check` gives something truthy, and returns that. */
export async function eventually(check, timeoutMs = 30_000) {
  for (const giveUpAt = Date.now() + timeoutMs; Date.now() < giveUpAt; await sleep(25)) {
    const result = await check()
    if (result) return result
  }
  throw new Error(`Never came true: ${check}`)
}

/** Runs the built CLI. `json` is its parsed output, where that is JSON. */
export async function purser(args, { input = '', ...options } = {}) {
  const child = spawn(process.execPath, [PURSER, ...args], options)
  child.stdin.on('error', () => {}).end(input)
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ])
  // The runner shows a file's output only when it fails, and the cause is then at hand.
  if (code !== 0) console.log(`# purser ${args.join(' ')}: ${JSON.stringify(stdout + stderr).slice(0, 500)}`)
  return { code, stdout, stderr, json: v.safeParse(v.pipe(v.string(), v.parseJson()), stdout).output }
}

/** A config for the given local chains, laid under `config`. */
export function configFor(chains = [], config = {}) {
  const off = [...KNOWN_CHAINS, ...TESTNET_CHAINS].map(({ name }) => [name, { enabled: false }])
  const on = chains.map(({ name, url }) => [
    name,
    { rpc: [url], confirmations: 1, test: true, ...config.chains?.[name] },
  ])
  return {
    http: { port: 0 },
    ...config,
    chains: { ...Object.fromEntries(off), ...config.chains, ...Object.fromEntries(on) },
  }
}

/** An empty temporary home with only a loopback config.json. Teardown stops its daemon and removes it. */
export function emptyHome(t, { chains, config } = {}) {
  const home = findHome(mkdtempSync(join(tmpdir(), 'purser-')))
  writeFileSync(home.config, JSON.stringify(configFor(chains, config), null, 2))
  t.teardown(async () => {
    await stopDaemon(home)
    rmSync(home.dir, { recursive: true, force: true, maxRetries: 3 })
  })
  return home
}

/** A home that is set up, with no daemon yet. `setup` is that of `initHome`. */
export async function createHome(t, { chains, config, policy, ...setup } = {}) {
  const home = emptyHome(t, { chains, config })
  if (policy) writeFileSync(home.policy, policy)
  const keys = await sharedKeys(PASSPHRASE)
  const made = await initHome(home, keys, setup)

  let client
  async function daemon() {
    const known = await client
    if (!known || known.socket.destroyed) client = ensureDaemon(home)
    return client
  }
  const tool = async (name, args = {}) => (await daemon()).tool(name, args, v.any())
  const status = async () => (await daemon()).call('purser/status', {})
  const approvals = async () => (await (await daemon()).call('purser/approvals', {})).approvals

  return {
    ...made,
    home,
    keys,
    daemon,
    tool,
    status,
    approvals,
    token: () => agentToken(home),
    /** Starts the daemon afresh, unlocked. */
    async unlock(options) {
      const { unlocked } = await unlock(home, keys, options)
      client = undefined
      return unlocked
    },
    async stop() {
      const stopped = await stopDaemon(home)
      // Its own connection may not have heard of the end yet.
      client = undefined
      return stopped
    },
    /** kill -9 of the daemon and the isolate. */
    async kill() {
      const { link } = await daemon()
      const { pids } = await status()
      // Left running for an instant, either would react to the other's end: with a new isolate, or by exiting.
      process.kill(pids.daemon, 'SIGSTOP')
      for (const pid of [pids.wallet, pids.daemon]) process.kill(pid, 'SIGKILL')
      await link.closed
      await eventually(async () => !(await connectDaemon(home).then((other) => other?.socket.destroy())))
    },
    cli: (args, options) => purser(['--home', home.dir, ...args], { input: `${PASSPHRASE}\n`, ...options }),
    asOwner: (work) => asOwner(home, keys, work),
    /** Seals config.json as it is on disk, with this policy. */
    async seal(policyText) {
      if (policyText) writeFileSync(home.policy, policyText)
      const draft = await readDraft(home)
      return asOwner(home, keys, (owner) => seal(owner, draft, readSealed(home)))
    },
    async approve(id) {
      const shown = (await approvals()).find((approval) => approval.id === id)
      return approve({ daemon: await daemon(), signing: keys.signing }, shown)
    },
    pay: (amount, to = recipient(0), more = {}) =>
      tool('propose_payment', {
        amount,
        symbol: 'USDT',
        chain: 'ethereum',
        to,
        reason: 'A test',
        confidence: 0.9,
        ...more,
      }),
    /** Waits for a proposal to end. */
    outcome: ({ id }) => tool('proposal_status', { id, waitSeconds: 30 }),
    limit: async (type, symbol = 'USDT') =>
      (await tool('policy_status')).limits.find((limit) => limit.type === type && limit.symbol === symbol),
  }
}

/** An unlocked wallet with 1,000 USDT and 1 ETH on a local Ethereum, or with `funds` on the given chains. */
export async function startWallet(
  t,
  { chains, policy = policyWith(ROOMY), funds = { USDT: '1000', ETH: '1' }, ...options } = {},
) {
  chains ??= [await startChain(t)]
  const wallet = await createHome(t, { chains, policy, ...options })
  for (const chain of chains) await chain.fund(wallet.address, funds)
  await wallet.unlock()
  return { ...wallet, chain: chains[0] }
}
