// Bitcoin on regtest, behind an Electrum server that has the same bad days as the other nodes.
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { sleep } from '../../shared/time.ts'
import { startBitcoin } from '../support/bitcoind.js'
import { FAULTS } from './node.js'

const CONFIRMATIONS = 2
const WEATHER = { nothing: 80, block: 10, 'empty block': 5, reorg: 3, 'fee spike': 2 }
const VIEWS = /^(headers|scripthash)\./

const amountOf = (btc) => formatAmount(parseAmount(btc.toFixed(8)))

function spoil(world, electrum) {
  const dice = world.dice('node/bitcoin')
  const earlier = new Map()
  electrum.intercept = async (method, _params, answer) => {
    const broadcasts = method === 'transaction.broadcast' && 'bitcoin'
    // Electrum takes a message for each call, where the other nodes take a batch.
    const fault = world.stormy && dice.chance(0.3) ? dice.weighted(FAULTS) : 'sound'
    if (fault !== 'sound') world.count(`RPC ${fault}`)
    world.passing(broadcasts)
    if (fault === 'lost request') return undefined
    if (fault === 'rate-limited') throw new Error('excessive resource usage')
    if (fault === 'stale' && earlier.has(method)) return earlier.get(method)
    if (fault === 'slow') await sleep(dice.between(0, 500))
    const result = await answer()
    if (VIEWS.test(method) && dice.chance(0.3)) earlier.set(method, result)
    world.passing(broadcasts)
    return fault === 'lost reply' ? undefined : result
  }
}

export async function startBitcoinRail(world) {
  const dice = world.dice('bitcoin')
  const node = await startBitcoin(world.t)
  const { rpc, electrum } = node
  const payee = await node.newAddress()
  let address
  let readUpTo
  let fees = 0n
  spoil(world, electrum)

  const events = {
    nothing() {},
    block: () => node.mine(),
    'empty block': () => node.mineOnly(),
    'fee spike'() {
      electrum.rate = dice.between(2, 12)
      world.count('fee spikes')
    },
    async reorg() {
      const [tip, depth] = [await rpc('getblockcount'), dice.between(1, CONFIRMATIONS)]
      if (tip - depth < readUpTo) return
      await rpc('invalidateblock', await rpc('getblockhash', tip - depth + 1))
      // To a new address, since an empty block would otherwise equal the one that was undone.
      await rpc('generateblock', await node.newAddress(), [])
      for (let more = 0; more < depth; more++) await node.mineOnly()
      world.count(depth < CONFIRMATIONS ? 'reorgs' : 'reorgs past the confirmation depth')
    },
  }

  return {
    config: { chains: { bitcoin: { network: 'regtest', rpc: [node.url], confirmations: CONFIRMATIONS } } },
    symbols: ['BTC'],
    trusted: [payee],
    limits: ['type: max_fee_per_day, symbol: BTC, amount: 0.1'],
    kinds: {
      'Bitcoin payment': {
        weight: 3,
        tool: 'propose_payment',
        args: () => ({ symbol: 'BTC', chain: 'bitcoin', to: payee }),
      },
    },
    async prepare({ daemon }) {
      if (address) return
      ;[{ address }] = (await daemon.wallet('addresses', { chain: 'bitcoin' })).addresses
      for (let coins = 0; coins < 4; coins++) await node.fund(address, '1')
      await node.mine(CONFIRMATIONS)
      readUpTo = await rpc('getblockcount')
    },
    storm: () => events[dice.weighted(WEATHER)](),
    async calm() {
      if (dice.chance(0.3)) await node.mine()
    },
    async passTime(ms) {
      electrum.rate = 2
      await rpc('setmocktime', Math.floor((Date.now() + world.passed + ms) / 1000))
    },
    async movements() {
      const found = []
      for (const last = await rpc('getblockcount'); readUpTo < last; ) {
        const { tx, time } = await rpc('getblock', await rpc('getblockhash', ++readUpTo), 3)
        for (const { txid: hash, vin, vout, fee } of tx) {
          if (!vin.some(({ prevout }) => prevout?.scriptPubKey.address === address)) continue
          fees += parseAmount(amountOf(fee))
          for (const { value } of vout.filter(({ scriptPubKey }) => scriptPubKey.address !== address))
            found.push({
              chain: 'bitcoin',
              hash,
              at: time * 1000,
              out: true,
              symbol: 'BTC',
              amount: amountOf(value),
            })
        }
      }
      return found
    },
    async *problems({ rows }) {
      if ((await rpc('getrawmempool')).length > 0)
        yield ['never settled', 'the mempool has a payment that is not open']
      const booked = rows.reduce(
        (total, { chain, fee }) => total + (chain === 'bitcoin' ? parseAmount(fee) : 0n),
        0n,
      )
      if (booked !== fees)
        yield [
          'ledger differs',
          `fees took ${formatAmount(fees)} BTC, and the ledger has ${formatAmount(booked)}`,
        ]
    },
  }
}
