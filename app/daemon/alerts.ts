import { type AlertSettings, alertsApi } from '../../shared/config/alerts.ts'
import type { WalletSettings } from '../../shared/config/config.ts'
import { markOf } from '../../shared/config/network.ts'
import { messageOf } from '../../shared/errors.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import { rateLimit } from '../../shared/messages/rate-limit.ts'
import { MINUTE } from '../../shared/time.ts'
import type { Feature, Host } from './feature.ts'
import { lowGas } from './low-gas.ts'
import { post } from './webhook.ts'

/** A daemon is locked for a moment while it is being unlocked, and asks come in bursts. */
const SETTLE_MS = 3000
/** A crash of the isolate, or a freeze of a locked wallet, raises no event. */
const LOOK_EVERY_MS = 30_000
const GAS_EVERY_MS = 10 * MINUTE
const APPROVALS_EVERY_MS = MINUTE
const TRIGGERS = /^(wallet\.|policy\.sealed|proposal\.(pending_approval|stuck)|approval\.requested)/

/** Its text is all Purser's own: no reason, recipient or excerpt, which an agent could have written. */
interface Alert {
  type: 'approvals' | 'locked' | 'frozen' | 'low_gas' | 'stuck' | 'test'
  text: string
  /** The owner is told when one of these is new. */
  keys: string[]
}

/** Slack shows `text`, and Discord `content`. */
function bodyOf(network: string | undefined, alerts: Alert[]): object {
  const text = `Purser${network ? ` (${network})` : ''}: ${alerts.map((alert) => alert.text).join(' ')}`
  return { text, content: text, network: network ?? 'mainnet', alerts: alerts.map(({ type }) => type) }
}

/** Tells the owner's webhook, once each, of whatever keeps the wallet from paying. */
export function openAlerts(host: Host, features: Feature[]): Feature {
  let settings: Promise<WalletSettings | undefined> | undefined
  let told = new Set<string>()
  let gas: { at: number; alerts: Alert[] } | undefined
  let approvalsToldAt = Number.NEGATIVE_INFINITY
  let lastProblem: string | undefined
  let timer: NodeJS.Timeout | undefined
  let dueAt = Number.POSITIVE_INFINITY
  let looking = Promise.resolve()

  /** From the isolate's signed store, since the published copy is a file that an agent can write. */
  function sealedSettings(): Promise<WalletSettings | undefined> {
    settings ??= host.wallet('sealed', {}).then(({ sealed }) => sealed?.settings)
    return settings.catch(() => (settings = undefined))
  }

  async function gasAlerts(sealed: WalletSettings): Promise<Alert[]> {
    if (gas && performance.now() - gas.at < GAS_EVERY_MS) return gas.alerts
    const { balances } = await host.wallet('balances', {}).catch(() => ({ balances: [] }))
    const alerts = lowGas(sealed, balances).map(({ chain, symbol, balance }): Alert => {
      return {
        type: 'low_gas',
        text: `Gas is low on ${chain}: ${balance} ${symbol}.`,
        keys: [`gas/${chain}`],
      }
    })
    gas = { at: performance.now(), alerts }
    return alerts
  }

  async function waiting(): Promise<Alert[]> {
    const lists = await Promise.all(features.map(({ approvals }) => approvals?.list() ?? []))
    const keys = lists.flat().map(({ id }) => id)
    const text = keys.length === 1 ? '1 approval is waiting.' : `${keys.length} approvals are waiting.`
    return keys.length > 0 ? [{ type: 'approvals', text, keys }] : []
  }

  async function stuck(): Promise<Alert[]> {
    const { proposals } = await host.wallet('openProposals', {})
    const chains = [
      ...new Set(proposals.filter(({ stage }) => stage === 'stuck').map(({ action }) => action.chain)),
    ]
    return chains.map((chain) => ({
      type: 'stuck',
      text: `A payment is stuck on ${chain}.`,
      keys: [`stuck/${chain}`],
    }))
  }

  async function tell(sealed: WalletSettings, webhook: NonNullable<AlertSettings['webhook']>): Promise<void> {
    const state = await host.wallet('state', {})
    const standing = [...(await waiting()), ...(state.locked ? (gas?.alerts ?? []) : await gasAlerts(sealed))]
    if (!state.locked) standing.push(...(await stuck()))
    if (state.locked && state.hasWallet)
      standing.push({ type: 'locked', text: 'The wallet is locked, and pays nothing.', keys: ['locked'] })
    if (state.frozen) standing.push({ type: 'frozen', text: 'The wallet is frozen.', keys: ['frozen'] })

    told = new Set(standing.flatMap(({ keys }) => keys).filter((key) => told.has(key)))
    const tooSoon = performance.now() - approvalsToldAt < APPROVALS_EVERY_MS
    const fresh = standing.filter(
      ({ type, keys }) => keys.some((key) => !told.has(key)) && !(type === 'approvals' && tooSoon),
    )
    if (fresh.length === 0) return
    const problem = await post(webhook, bodyOf(markOf(state), fresh), [0])
    if (problem && problem !== lastProblem) host.log(`The owner's webhook failed. ${problem}`)
    lastProblem = problem
    // What did not arrive is still new at the next look.
    if (problem) return
    for (const key of fresh.flatMap(({ keys }) => keys)) told.add(key)
    if (fresh.some(({ type }) => type === 'approvals')) approvalsToldAt = performance.now()
  }

  async function look(): Promise<void> {
    const sealed = await sealedSettings()
    const webhook = sealed?.alerts?.webhook
    if (sealed && webhook) await tell(sealed, webhook).finally(() => lookIn(LOOK_EVERY_MS))
  }

  function lookIn(ms: number): void {
    if (performance.now() + ms >= dueAt) return
    dueAt = performance.now() + ms
    clearTimeout(timer)
    timer = setTimeout(() => {
      dueAt = Number.POSITIVE_INFINITY
      looking = looking.then(look).catch((error) => host.log(`No alert was sent: ${messageOf(error)}`))
    }, ms)
  }

  host.events.subscribe(({ type }) => {
    if (type === 'policy.sealed') [settings, gas] = [undefined, undefined]
    if (type === 'wallet.unlocked') told.delete('locked')
    if (type === 'wallet.unfrozen') told.delete('frozen')
    if (TRIGGERS.test(type)) lookIn(SETTLE_MS)
  })
  lookIn(2 * SETTLE_MS)

  const admitTest = rateLimit('test alerts', 0.1, 3, () => performance.now())
  const dispatch = dispatcher(alertsApi, {
    async 'alerts/test'() {
      admitTest()
      const webhook = (await sealedSettings())?.alerts?.webhook
      if (!webhook) return { problem: 'No webhook is sealed.' }
      const test: Alert = { type: 'test', text: 'This is a test. Alerts reach you here.', keys: [] }
      return { problem: await post(webhook, bodyOf(await host.mark(), [test]), [0]) }
    },
  })
  return { methods: { prefix: 'alerts/', handle: (method, params) => dispatch(method, params) } }
}
