import { existsSync } from 'node:fs'
import * as v from 'valibot'
import { alertsApi } from '../../../shared/config/alerts.ts'
import { caller } from '../../../shared/messages/api.ts'
import type { DaemonStatus } from '../../../shared/messages/daemon-api.ts'
import type { Check } from '../../../shared/messages/doctor.ts'
import { PolicyStatus } from '../../../shared/messages/wallet-api.ts'
import { locked, notInitialized } from '../../../shared/store/vault-file.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { connectDaemon, type DaemonCalls } from '../../daemon/client.ts'
import { lowGas } from '../../daemon/low-gas.ts'
import { isPaired } from '../../features/pairing/paired.ts'
import type { Home } from '../../home/home.ts'
import { type Examinations, examine, type Finding, fail, failed, ok, warn } from './finding.ts'
import { clients, machine } from './machine.ts'
import { reserve } from './reserve.ts'

const STUCK_SHOWN = 5
const PATIENCE_MS = 10_000
const FROZEN_HINT = 'The owner lifts that with `purser unfreeze`.'

async function chains({ wallet }: DaemonCalls): Promise<Finding[]> {
  const [{ sealed }, { balances, errors }] = await Promise.all([wallet('sealed', {}), wallet('balances', {})])
  if (!sealed) return []
  const low = lowGas(sealed.settings, balances)
  return sealed.settings.chains.map(({ name }) => {
    const error = errors.find(({ chain }) => chain === name)
    if (error) return fail(error.message, error.hint)
    const coin = low.find(({ chain }) => chain === name)
    if (!coin) return ok(`${name} answers.`)
    return warn(
      `Gas is low on ${name}: ${coin.balance} ${coin.symbol}.`,
      `Send some to \`purser address ${name}\`, or pay fees in a token: \`purser gasless on ${name}\`.`,
    )
  })
}

async function payments({ wallet }: DaemonCalls): Promise<Finding[]> {
  const stuck = (await wallet('openProposals', {})).proposals.filter(({ stage }) => stage === 'stuck')
  const findings = stuck
    .slice(0, STUCK_SHOWN)
    .map(({ id, action, note }) =>
      fail(
        `${id} on ${action.chain} is stuck, and holds up later ones. ${note}`,
        `Run \`purser speed-up ${id}\` or \`purser cancel ${id}\`.`,
      ),
    )
  return findings.length > 0 ? findings : [ok('None is stuck.')]
}

function rollback({ chains, suspended = [] }: DaemonStatus): Finding[] {
  const gaps = chains.flatMap(({ name, gap }) =>
    gap
      ? fail(
          `No node serves the logs of blocks ${gap.from} to ${gap.to} of ${name}, so x402 waits there.`,
          `Add a node that does, or run \`purser accept-gap ${name}\`.`,
        )
      : [],
  )
  // A new passphrase suspends a phone too, so phones have a check of their own.
  const names = suspended
    .filter(({ kind }) => kind !== 'phone')
    .map(({ kind, name }) => `${kind} ${name}`)
    .join(', ')
  return names ? [...gaps, warn(`Suspended since a restore: ${names}.`, 'See `purser reinstate`.')] : gaps
}

async function alerts({ wallet, link }: DaemonCalls, test: boolean): Promise<Finding> {
  const webhook = (await wallet('sealed', {})).sealed?.settings.alerts?.webhook
  const hint = 'Set "alerts.webhook" in config.json, and seal it with `purser policy apply`.'
  if (!webhook) return (test ? fail : warn)('No webhook tells you when the wallet stops paying.', hint)
  const { host } = new URL(webhook.url)
  if (!test) return ok(`They go to ${host}.`)
  const { problem } = await caller(alertsApi, link.request)('alerts/test', {})
  return problem
    ? fail(`The webhook at ${host} failed. ${problem}`, hint)
    : ok(`${host} took a test message.`)
}

function phones({ phones = [], locked: isLocked }: DaemonStatus): Finding[] {
  return phones.map(({ id, name, relay, suspended, problem }) => {
    if (suspended)
      return warn(`${quote(name)} is suspended, and gets no cards.`, `Run \`purser reinstate ${id}\`.`)
    if (isLocked)
      return warn(`${quote(name)} gets no cards while the wallet is locked.`, 'Run `purser unlock`.')
    if (problem)
      return fail(`${quote(name)} is cut off. ${problem}`, 'Purser keeps trying. See docs/phone.md.')
    return ok(`${quote(name)} gets its cards through ${relay}.`)
  })
}

function walletState({ hasWallet, locked: isLocked, frozenReason }: DaemonStatus): Finding[] {
  const faults = [
    ...(hasWallet && isLocked ? [failed(locked())] : []),
    ...(frozenReason ? [fail(`The wallet is frozen. ${frozenReason}`, FROZEN_HINT)] : []),
  ]
  return faults.length > 0 ? faults : [ok(hasWallet ? 'Unlocked.' : 'None: this home only runs the gate.')]
}

async function asTheOwner(daemon: DaemonCalls, testWebhook: boolean): Promise<Examinations> {
  const status = await within(PATIENCE_MS, daemon.call('purser/status', {}))
  if (!status) {
    const hint = 'Agents may still be paying. If it stays so, freeze the wallet and end its process.'
    return { Daemon: () => fail(`It has not answered for ${PATIENCE_MS / 1000} seconds.`, hint) }
  }
  const { url, httpProblem, pids } = status
  return {
    Daemon: () =>
      httpProblem ? warn(httpProblem, 'Then restart it.') : ok(`Process ${pids.daemon}, at ${url}.`),
    Wallet: () => walletState(status),
    async Ledger() {
      const { ok: sound, entries, problem } = await daemon.call('purser/verify', {})
      if (sound) return ok(`Verified, up to entry ${entries}.`)
      return fail(problem ?? 'It does not verify.', 'Restore a backup into a new home.')
    },
    Chains: () => (status.locked || !status.hasWallet ? [] : chains(daemon)),
    Payments: () => (status.locked || !status.hasWallet ? [] : payments(daemon)),
    Reserve: () => (status.locked || !status.hasWallet ? [] : reserve(daemon)),
    Rollback: () => rollback(status),
    Phones: () => phones(status),
    Alerts: () => alerts(daemon, testWebhook),
  }
}

const asAnAgent = (daemon: DaemonCalls, url: string): Examinations => ({
  Daemon: () => ok(`${url} takes the token.`),
  async Wallet() {
    const { frozen } = await daemon.tool('policy_status', {}, v.pick(PolicyStatus, ['frozen']))
    return frozen ? fail('The wallet is frozen.', FROZEN_HINT) : ok('Unlocked.')
  },
})

async function ofDaemon(home: Home, testWebhook: boolean): Promise<Check[]> {
  const daemon = await connectDaemon(home)
  if (!daemon) return [{ name: 'Daemon', ...fail('It is not running.', 'Run `purser unlock`.') }]
  try {
    return await examine(home.remote ? asAnAgent(daemon, home.remote) : await asTheOwner(daemon, testWebhook))
  } finally {
    daemon.link.close()
  }
}

/** Finds whatever would keep the wallet from paying. It changes and starts nothing. */
export async function diagnose(home: Home, testWebhook = false): Promise<Check[]> {
  const elsewhere = home.remote !== undefined || isPaired(home)
  if (!elsewhere && !existsSync(home.vault)) return [{ name: 'Home', ...failed(notInitialized()) }]
  const parts = await Promise.all([
    examine(elsewhere ? { Clients: () => clients(home) } : machine(home)),
    ofDaemon(home, testWebhook).catch((error) => [{ name: 'Daemon', ...failed(error) }]),
  ])
  return parts.flat()
}
