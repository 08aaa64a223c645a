// What a wallet needs of Bitcoin at rest: its address, its balance and whether anything has happened.
// The libraries come with spending.ts once there is a history, and with the signer for the first signature.

import { sha256 } from '@noble/hashes/sha2.js'
import * as v from 'valibot'
import type { Chain } from '../../../shared/money/assets.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Sighting } from '../../core/rail.ts'
import type { Account, Wallet } from '../../core/wallet.ts'
import { isNearby } from '../nodes.ts'
import { parseRecipient } from './address.ts'
import type { Bitcoin } from './bitcoin.ts'
import { createElectrum } from './electrum.ts'
import { estimateRate } from './fees.ts'
import { idOf, inBtc, type Network, networkOf } from './network.ts'
import type { Spending } from './spending.ts'
import { RAIL } from './work.ts'

/** A little over the pause between two looks at an idle chain. */
const LOOK_GOOD_FOR_MS = 70_000

const Identity = v.object({ address: v.string(), scriptHash: v.string() })

/** The store is signed, so the address is derived once and read from there ever after. */
async function identify(wallet: Wallet, network: Network, key: string) {
  const stored = await wallet.store.get(key, Identity)
  if (stored) return stored
  if (!wallet.keys.signer) throw noWallet()
  const [{ address }, { scriptOf }] = await Promise.all([
    wallet.keys.signer.bitcoin(network.name),
    import('./transaction.ts'),
  ])
  const identity = { address, scriptHash: idOf(sha256(scriptOf(network, address))) }
  wallet.store.put(key, identity)
  return identity
}

export async function openBitcoinAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  const network = networkOf(chain)
  const prefix = `bitcoin/${network.name}/`
  const { address, scriptHash } = await identify(wallet, network, `${prefix}identity`)
  const onNotice = (): void => follower.wake(100)
  const electrum = createElectrum(chain, onNotice)
  let lastLook: { at: number; isQuiet(): boolean; rate?: number } | undefined
  const bitcoin: Bitcoin = {
    wallet,
    chain,
    network,
    electrum,
    address,
    scriptHash,
    prefix,
    uncompared: (await wallet.store.scan({ prefix: `${prefix}tx/`, limit: 1 }, v.unknown())).length > 0,
    rateIfUnchanged: () =>
      lastLook?.isQuiet() && wallet.clock.elapsed() - lastLook.at < LOOK_GOOD_FOR_MS
        ? lastLook.rate
        : undefined,
    follower: () => follower,
  }

  let spending: Spending | undefined
  let loading: Promise<Spending> | undefined
  function load(): Promise<Spending> {
    loading ??= import('./spending.ts').then(async ({ openSpending }) => {
      spending = await openSpending(bitcoin)
      return spending
    })
    return loading
  }
  if ([...wallet.proposals.open.values()].some(({ work }) => work?.rail === RAIL)) await load()

  let lookedAt: string | undefined
  async function observe(): Promise<{ sightings: Sighting[]; pauseMs: number }> {
    const look = { at: wallet.clock.elapsed(), isQuiet: bitcoin.electrum.markQuiet() }
    const [tip, status, rate] = await Promise.all([
      bitcoin.electrum.call('headers.subscribe'),
      bitcoin.electrum.call('scripthash.subscribe', scriptHash),
      // Without it, the next payment asks for itself and tells what is wrong.
      spending && estimateRate(bitcoin).catch(() => undefined),
    ])
    const state = `${tip.hex} ${status}`
    // An empty history is news too, if the journal has one: a reorg can take away the only receipt.
    const changed = state !== lookedAt && (status !== null || spending || bitcoin.uncompared)
    if (changed) lastLook = undefined
    const sightings = changed || spending?.rail.isBusy() ? await (await load()).rail.look() : []
    lookedAt = state
    lastLook = { ...look, rate }
    // A server tells of each block and transaction, so this only covers a notice that was lost.
    const [busyMs, idleMs] = isNearby(bitcoin.chain) ? [500, 1000] : [10_000, MINUTE]
    return { sightings, pauseMs: spending?.rail.isBusy() ? busyMs : idleMs }
  }

  async function compare(): Promise<void> {
    if (await bitcoin.electrum.call('scripthash.subscribe', scriptHash))
      await (await load()).history.refresh()
  }

  // Whatever has work to hold or anchors to check has loaded the libraries.
  const follower = await wallet.tracker.follow(chain.chainId, {
    name: RAIL,
    firstLookMs: 500,
    observe,
    hold: (record) => spending?.rail.hold(record),
    send: async (record) => spending?.rail.send(record),
    reprice: async (record, repricing) => (await load()).rail.reprice(record, repricing),
    check: async (anchors) => spending?.rail.check(anchors) ?? [],
    reverse: async (id, data) => (await load()).rail.reverse(id, data),
    compare,
    compareForApproval: compare,
    isUncompared: () => bitcoin.uncompared,
    adoptHistory: async () => (await load()).history.adopt(),
  })

  return {
    get chain() {
      return bitcoin.chain
    },
    set chain(next) {
      const { rpc, certificate } = bitcoin.chain
      bitcoin.chain = next
      lastLook = undefined
      if (next.rpc.join() === rpc.join() && next.certificate === certificate) return
      bitcoin.electrum.close()
      bitcoin.electrum = createElectrum(next, onNotice)
    },
    address,
    async balances(assets) {
      if (assets.length === 0) return []
      const { confirmed, unconfirmed } = await bitcoin.electrum.call('scripthash.get_balance', scriptHash)
      const { symbol, amount } = inBtc(confirmed + unconfirmed)
      return [{ chain: chain.name, symbol, balance: amount, pending: inBtc(unconfirmed).amount }]
    },
    parseRecipient: (text, payment) => parseRecipient(network, text, payment?.amount),
    planPayment: async (_, amount, to) => (await load()).planPayment(amount, to),
    problem: () => bitcoin.electrum.problem(),
    close: () => bitcoin.electrum.close(),
  }
}
