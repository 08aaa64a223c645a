// What a wallet needs of Bitcoin at rest: its address, its balance and whether anything has happened.
// The libraries come with spending.ts once there is a history, and with keys.ts for the first signature.
import { sha256 } from '@noble/hashes/sha2.js'
import * as v from 'valibot'
import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Account } from '../../core/plan.ts'
import { createPoller } from '../../core/poller.ts'
import type { Wallet } from '../../core/wallet.ts'
import { parseRecipient } from './address.ts'
import type { Bitcoin } from './bitcoin.ts'
import { createElectrum } from './electrum.ts'
import { idOf, inBtc, type Network, networkOf } from './network.ts'
import type { Spending } from './spending.ts'

const Identity = v.object({ address: v.string(), scriptHash: v.string() })

/** The store is signed, so the address is derived once and read from there ever after. */
async function identify(wallet: Wallet, network: Network, key: string) {
  const stored = await wallet.store.get(key, Identity)
  if (stored) return stored
  const [{ deriveKeys }, { scriptOf }] = await Promise.all([
    import('../../keys/bitcoin.ts'),
    import('./transaction.ts'),
  ])
  const { address } = await deriveKeys(wallet, network)
  const identity = { address, scriptHash: idOf(sha256(scriptOf(network, address))) }
  wallet.store.put(key, identity)
  return identity
}

export async function openBitcoinAccount(wallet: Wallet, chain: Chain): Promise<Account> {
  const network = networkOf(chain)
  const prefix = `bitcoin/${network.name}/`
  const { address, scriptHash } = await identify(wallet, network, `${prefix}identity`)
  if (!wallet.ownAddresses.includes(address)) wallet.ownAddresses.push(address)

  const poller = createPoller(watch, wallet.clock.elapsed, (error) =>
    wallet.log(`${chain.name}: ${messageOf(error)}`),
  )
  const onNotice = (): void => poller.wake(100)
  const electrum = createElectrum(chain, onNotice)
  const bitcoin: Bitcoin = {
    wallet,
    chain,
    network,
    electrum,
    address,
    scriptHash,
    prefix,
    uncompared: (await wallet.store.scan({ prefix: `${prefix}tx/`, limit: 1 }, v.unknown())).length > 0,
    wake: poller.wake,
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
  if ([...wallet.book.open.values()].some(({ work }) => work?.rail === 'bitcoin')) await load()

  let lookedAt: string | undefined
  async function watch(): Promise<number> {
    const [tip, status] = await Promise.all([
      bitcoin.electrum.call('headers.subscribe'),
      bitcoin.electrum.call('scripthash.subscribe', scriptHash),
    ])
    const state = `${tip.hex} ${status}`
    const changed = state !== lookedAt && (status !== null || spending)
    if (changed || spending?.isBusy()) await (await load()).look()
    lookedAt = state
    // A server tells of each block and transaction, so this only covers a notice that was lost.
    if (bitcoin.chain.rpc.every(isLoopbackUrl)) return spending?.isBusy() ? 500 : 1000
    return spending?.isBusy() ? 10_000 : MINUTE
  }

  return {
    get chain() {
      return bitcoin.chain
    },
    set chain(next) {
      const { rpc, certificate } = bitcoin.chain
      bitcoin.chain = next
      if (next.rpc.join() === rpc.join() && next.certificate === certificate) return
      bitcoin.electrum.close()
      bitcoin.electrum = createElectrum(next, onNotice)
    },
    address: async () => address,
    async balances(assets) {
      if (assets.length === 0) return []
      const { confirmed, unconfirmed } = await bitcoin.electrum.call('scripthash.get_balance', scriptHash)
      const { symbol, amount } = inBtc(confirmed + unconfirmed)
      return [{ chain: chain.name, symbol, balance: amount, pending: inBtc(unconfirmed).amount }]
    },
    parseRecipient: (text, amount) => parseRecipient(network, text, amount),
    planPayment: async (_, amount, to) => (await load()).planPayment(amount, to),
    get rails(): Account['rails'] {
      return spending ? { bitcoin: spending.rail } : {}
    },
    async start() {
      poller.wake(0)
      if (await bitcoin.electrum.call('scripthash.subscribe', scriptHash)) await (await load()).compare()
    },
    adoptHistory: async () => (await load()).adopt(),
    isUncompared: () => bitcoin.uncompared,
    problem: () => bitcoin.electrum.problem(),
    close() {
      poller.stop()
      bitcoin.electrum.close()
    },
  }
}
