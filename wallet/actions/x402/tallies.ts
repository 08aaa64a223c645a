// The index behind x402_status. Movements of money are in the journal, and are not recorded again here.

import { servicePath } from '../../../shared/config/x402.ts'
import { formatAmount, parseAmount } from '../../../shared/money/amount.ts'
import { Purchase, Tally, type X402Status } from '../../../shared/x402/isolate-api.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Wallet } from '../../core/wallet.ts'
import { originOf, purchaseOf, purchaseWorkOf, RAIL } from './work.ts'

const LISTED = 100
const UNDELIVERED = 'x402/undelivered/'

type Side = 'spent' | 'earned'

const plus = (a: string | undefined, b: string): string =>
  formatAmount(parseAmount(a ?? '0') + parseAmount(b))

function sum(before: Tally | undefined, more: Tally, sign = 1): Tally {
  const amount = formatAmount(parseAmount(before?.amount ?? '0') + BigInt(sign) * parseAmount(more.amount))
  const lastAt = Math.max(before?.lastAt ?? 0, more.lastAt)
  return { ...more, amount, calls: (before?.calls ?? 0) + sign * more.calls, lastAt }
}

const nameOf = ({ symbol, service }: Tally): string => `${symbol}/${service}`

/** Call it in a turn. It returns what stages the new total, to be called in the same tick as its cause. */
export async function count(
  { store }: Wallet,
  side: Side,
  more: Tally,
  sign: 1 | -1 = 1,
): Promise<() => void> {
  const key = `x402/${side}/${nameOf(more)}`
  const total = sum(await store.get(key, Tally), more, sign)
  return () => store.put(key, total.calls > 0 ? total : undefined)
}

/** The reverse of `count`, for a purchase that a reorg has undone. */
export async function uncount(wallet: Wallet, record: ProposalRecord): Promise<() => void> {
  const stageTally = await count(wallet, 'spent', spendingOf(record), -1)
  return () => {
    stageTally()
    wallet.store.put(UNDELIVERED + record.proposal.id, undefined)
  }
}

export function spendingOf(record: ProposalRecord): Tally {
  const { url, symbol, amount } = purchaseOf(record)
  return { service: originOf(url), symbol, amount, calls: 1, lastAt: record.proposal.createdAt }
}

function describe(record: ProposalRecord): Purchase {
  const { url, to, chain, symbol, amount } = purchaseOf(record)
  const { id, createdAt: at, txHash, note } = record.proposal
  return { id, url, to, chain, symbol, amount, at, txHash, note }
}

export function noteUndelivered({ store }: Wallet, record: ProposalRecord): void {
  store.put(UNDELIVERED + record.proposal.id, describe(record))
}

export function noteLateDelivery({ store, proposals, journal }: Wallet, record: ProposalRecord): void {
  const { id, action } = record.proposal
  store.put(UNDELIVERED + id, undefined)
  purchaseWorkOf(record).delivered = true
  proposals.annotate(record, 'Its answer came on a repeat of the call.')
  journal.append({ type: 'x402.delivered', summary: `Delivered late: ${action.summary}`, data: { id } })
}

function summarize(tallies: Tally[]): { totals: Record<string, string>; latest: Tally[] } {
  const merged = new Map<string, Tally>()
  const totals: Record<string, string> = {}
  for (const tally of tallies) {
    merged.set(nameOf(tally), sum(merged.get(nameOf(tally)), tally))
    totals[tally.symbol] = plus(totals[tally.symbol], tally.amount)
  }
  return { totals, latest: [...merged.values()].sort((a, b) => b.lastAt - a.lastAt).slice(0, LISTED) }
}

/** In a turn, so that no purchase is seen both open and settled. */
export function readStatus(wallet: Wallet): Promise<X402Status> {
  const { store, proposals, policies } = wallet
  const read = async (side: Side): Promise<Tally[]> =>
    (await store.scan({ prefix: `x402/${side}/` }, Tally)).map(([, tally]) => tally)

  return wallet.inTurn(async () => {
    // What is approved and not yet signed has authorized nothing.
    const open = [...proposals.open.values()].filter(
      ({ work, proposal }) => work?.rail === RAIL && proposal.stage !== 'awaiting_agent',
    )
    const spent = summarize([...(await read('spent')), ...open.map(spendingOf)])
    const earned = summarize(await read('earned'))
    const undelivered = await store.scan({ prefix: UNDELIVERED, reverse: true, limit: LISTED }, Purchase)
    const services = policies.current().sealed.settings.x402?.services ?? []
    return {
      totalSpent: spent.totals,
      totalEarned: earned.totals,
      spent: spent.latest,
      earned: earned.latest,
      held: open.filter((record) => !purchaseWorkOf(record).delivered).map(describe),
      paidNotDelivered: undelivered.map(([, purchase]) => purchase),
      selling: services.map(({ upstream: _, ...service }) => ({
        ...service,
        path: servicePath(service.name),
      })),
    }
  })
}
