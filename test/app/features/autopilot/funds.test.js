import test from 'brittle'
import fc from 'fast-check'
import { planFunds } from '../../../../app/features/autopilot/funds.ts'
import { restrain } from '../../../../app/features/autopilot/hold-back.ts'
import { KNOWN_CHAINS } from '../../../../shared/money/assets.ts'
import { SEED } from '../../../support/seed.js'

const PRICES = { USDT: 1, XAUT: 4000, ETH: 2500 }
const owned = { strategy: 's', activatedAt: 0, chain: 'ethereum' }
const holding = ([symbol, usd]) => ({
  symbol,
  balance: (usd / PRICES[symbol]).toFixed(6),
  usd: usd.toFixed(6),
})

/** Holdings are given in dollars. */
function plan(dollars, { targets, drift = 5, lend, lent = {}, apy = '4', limits = [] }) {
  const read = {
    balances: Object.entries(dollars).map(holding),
    positions: Object.entries(lent).map(holding),
    rates: [{ symbol: 'USDT', apy }],
  }
  const orders = {
    allocation: targets && { ...owned, targets, drift, max_cost: 3 },
    lend: lend ? [{ ...owned, symbol: 'USDT', min_apy: 3, keep: '0', ...lend }] : [],
    needs: new Map(),
  }
  return planFunds({ chain: KNOWN_CHAINS[0], read, limits }, orders).moves
}

const wanted = (moves) => moves.filter(({ request }) => request).map(({ summary }) => summary)

test('any holdings reach their targets in fewer swaps than assets, and then stay still', (t) => {
  const three = (min, max) => fc.tuple(...[1, 2, 3].map(() => fc.integer({ min, max })))
  const property = fc.property(three(0, 1_000_000), three(5, 45), ([usdt, gold, eth], [a, b]) => {
    const dollars = { USDT: usdt + 1000, XAUT: gold, ETH: eth }
    const targets = { USDT: a, XAUT: b, ETH: 100 - a - b }
    const swaps = plan(dollars, { targets }).flatMap(({ request }) => request ?? [])
    for (const { symbol, toSymbol, amount } of swaps) {
      dollars[symbol] -= amount * PRICES[symbol]
      dollars[toSymbol] += amount * PRICES[symbol]
    }
    const bothWays = swaps.some(({ symbol }) => swaps.some(({ toSymbol }) => toSymbol === symbol))
    return swaps.length < 3 && !bothWays && wanted(plan(dollars, { targets })).length === 0
  })
  t.execution(() => fc.assert(property, { seed: SEED, numRuns: 2000 }))
})

test('a share that is exactly at the threshold is brought to its target', (t) => {
  const targets = { USDT: 8, XAUT: 5, ETH: 87 }
  t.alike(wanted(plan({ USDT: 803_524, XAUT: 0, ETH: 36_439 }, { targets })), [
    'Swap 694328.81 USDT for ETH on ethereum',
    'Swap 41998.15 USDT for XAUT on ethereum',
  ])
})

test('gas is never sold to the last', (t) => {
  const targets = { USDT: 100, ETH: 0 }
  t.alike(wanted(plan({ USDT: 0, ETH: 100 }, { targets })), ['Swap 0.032 ETH for USDT on ethereum'])
  t.ok(/kept for gas/.test(plan({ USDT: 80, ETH: 20 }, { targets })[0].why))
})

test('a step is cut down to the limits, but never to stay under the approval threshold', (t) => {
  const amountUnder = (limit) =>
    plan({ USDT: 1000, ETH: 0 }, { targets: { USDT: 50, ETH: 50 }, limits: [limit] })[0].request.amount
  t.is(amountUnder({ type: 'max_per_day', symbol: 'USD', amount: '300', remaining: '200' }), '199')
  t.is(amountUnder({ type: 'max_per_tx', symbol: 'USDT', amount: '100', chain: 'polygon' }), '500')
  t.is(amountUnder({ type: 'ask_above', symbol: 'USDT', amount: '50' }), '500')
})

test('what rebalancing will sell is not lent', (t) => {
  t.alike(wanted(plan({ USDT: 1000, ETH: 0 }, { targets: { USDT: 50, ETH: 50 }, lend: { keep: '100' } })), [
    'Swap 500 USDT for ETH on ethereum',
    'Lend 400 USDT in Aave on ethereum',
  ])
})

test('funds are lent from the least rate, and come back only well below it or when too few are at hand', (t) => {
  const at = (apy, liquid, keep = '0') =>
    wanted(plan({ USDT: liquid }, { lend: { keep }, lent: { USDT: 500 }, apy }))
  t.alike(at('3', 100), ['Lend 100 USDT in Aave on ethereum'])
  t.alike(at('2.9', 100), [])
  t.alike(at('2.3', 100), ['Withdraw all USDT from Aave on ethereum'])
  t.alike(at('4', 60, '100'), [])
  t.alike(at('4', 40, '100'), ['Withdraw 60 USDT from Aave on ethereum'])
})

test('no move costs more than it is worth, or goes ahead at an unknown cost', (t) => {
  const [swap, deposit] = plan({ USDT: 200, ETH: 0 }, { targets: { USDT: 50, ETH: 50 }, lend: {} })
  function statusAt(move, fee) {
    const action = { usd: '100', receive: { usd: '99' }, fee: { usd: fee } }
    return restrain(move, { decision: 'allow', violations: [], action }, { history: [], now: 0 }).status
  }
  t.alike(
    ['1.9', '2.1', undefined].map((fee) => statusAt(swap, fee)),
    ['ready', 'held', 'held'],
  )
  t.alike(
    ['0.9', '1.1'].map((fee) => statusAt(deposit, fee)),
    ['ready', 'held'],
  )
})
