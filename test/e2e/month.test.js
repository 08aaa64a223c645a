// A small business's month, on real contracts. The autopilot's clock is moved a week at a time.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { DAY } from '../../shared/time.ts'
import { startMarket } from '../sandbox/protocols.js'
import { startTrader } from '../support/defi.js'
import { booksOf, payIn } from '../support/income.js'
import { setClockOffset } from '../support/isolate.js'
import { eventually, recipient } from '../support/purser.js'
import { isBroadcast, startProxy } from '../support/rpc-proxy.js'
import { piloted, strategyWith } from '../support/strategies.js'

const STAFF = Array.from({ length: 25 }, (_, n) => ({
  name: `Contractor ${n}`,
  address: recipient(100 + n),
  pay: `${100 + n}.5`,
}))
const LIMITS = [
  'type: max_per_day, symbol: USDT, amount: 4000',
  'type: max_per_month, symbol: USDT, amount: 5000',
  'type: ask_above, symbol: USDT, amount: 1000',
  'type: max_fee_per_day, symbol: ETH, amount: 1',
  'type: duplicate_window, seconds: 0',
]

test('a month of payroll, invoices, lending and weekly purchases ends in books that match the chain', {
  timeout: 600_000,
}, async (t) => {
  const chain = await startMarket(t, 'ethereum')
  const node = await startProxy(t, chain)
  const wallet = piloted(
    await startTrader(t, { chains: [node], limits: LIMITS, funds: { USDT: '10000', ETH: '1' } }),
  )
  const owner = (...args) => wallet.cli([...args, '--passphrase-stdin', '--json'])
  const confirmed = async (proposal) => t.is((await wallet.outcome(await proposal)).status, 'confirmed')
  function sheet(name, lines) {
    writeFileSync(join(wallet.home.dir, name), `\ufeff${lines.join('\r\n')}\r\n`)
    return join(wallet.home.dir, name)
  }
  await eventually(
    async () => (await (await wallet.daemon()).wallet('knownBalances', {})).balances.length > 0,
  )

  const contacts = sheet('staff.csv', [
    'Name;Address',
    ...STAFF.map(({ name, address }) => `${name};${address}`),
  ])
  t.is((await owner('contacts', 'import', contacts)).code, 0)
  const rows = STAFF.map(({ name, pay }, n) => `${name.toUpperCase()};${pay.replace('.', ',')};PAY-${n}`)
  const payroll = [
    'pay',
    '--batch',
    sheet('payroll.csv', ['Payroll;;', '', 'Name;Amount;Reference', ...rows]),
  ]
  const runPayroll = async () =>
    (await wallet.cli([...payroll, '--chain', 'ethereum', '--symbol', 'USDT', '--json'])).json
  const batch = await runPayroll()
  t.alike(
    (await wallet.approvals()).map(({ id }) => id),
    [batch.id],
  )

  let isCut = false
  node.intercept = async (calls, forward) => {
    if (!calls.some(isBroadcast)) return forward(calls)
    if (!isCut) await forward(calls.slice(0, 10))
    isCut = true
  }
  const approving = owner('approve', batch.id)
  await eventually(() => isCut)
  await wallet.kill()
  await approving
  node.intercept = undefined
  await wallet.unlock()
  await confirmed(batch)
  t.alike(
    await Promise.all(STAFF.map(({ address }) => chain.balanceOf(address, 'USDT'))),
    STAFF.map(({ pay }) => pay),
  )

  const bill = (reference) =>
    wallet.tool('create_invoice', { amount: '500', symbol: 'USDT', chain: 'ethereum', reference })
  const [first, second] = [await bill('North'), await bill('South')]
  const paidIn = {
    South: await payIn(wallet, recipient(200), second.toPay),
    North: await payIn(wallet, recipient(201), first.toPay),
  }
  await confirmed(wallet.deposit('900'))

  await wallet.stop()
  process.env.NODE_OPTIONS = `--import ${new URL('../support/shifted-daemon.js', import.meta.url)}`
  const monday = Date.parse('2080-01-01T09:00Z')
  const goTo = (time) => setClockOffset(wallet.home, time - Date.now())
  goTo(Date.now())
  await wallet.unlock()
  await wallet.activate(
    'gold',
    strategyWith('schedule:', '  - { buy: gold, amount: 50, every: week, timezone: UTC, start: 2080-01-01 }'),
  )
  for (let week = 0; week < 4; week++) {
    await chain.rpc('evm_increaseTime', 60)
    goTo(monday + week * 7 * DAY)
    await eventually(
      async () =>
        (await wallet.entries('proposal.confirmed')).filter(({ proposal }) => proposal.action.type === 'swap')
          .length > week,
      60_000,
    )
  }
  await confirmed(wallet.withdraw('all'))

  const held = Object.fromEntries(
    await Promise.all(
      ['USDT', 'XAUT', 'ETH'].map(async (symbol) => [symbol, await chain.balanceOf(wallet.address, symbol)]),
    ),
  )
  const books = await eventually(async () => {
    const all = await booksOf(wallet)
    return all.some(({ kind }) => kind === 'interest') && all
  }, 60_000)
  const ofKind = (kind, direction) =>
    books.filter((row) => row.kind === kind && (!direction || row.direction === direction))
  for (const [symbol, balance] of Object.entries(held)) {
    const opening = ofKind('opening balance').find(({ asset }) => asset === symbol)?.balance ?? '0'
    const change = books.reduce(
      (sum, { asset, direction, amount, fee, feeAsset }) =>
        sum +
        (asset === symbol ? parseAmount(amount) * (direction === 'in' ? 1n : -1n) : 0n) -
        (feeAsset === symbol ? parseAmount(fee) : 0n),
      0n,
    )
    t.is(formatAmount(parseAmount(opening) + change), balance, symbol)
  }
  t.is(ofKind('opening balance').find(({ asset }) => asset === 'USDT').balance, '10000')
  t.alike(Object.fromEntries(ofKind('receipt').map(({ reference, hash }) => [reference, hash])), paidIn)
  t.alike(
    new Set(ofKind('payment').map(({ reference }) => reference)),
    new Set(STAFF.map((_, n) => `PAY-${n}`)),
  )
  t.alike([ofKind('payment').length, ofKind('swap', 'out').length, ofKind('swap', 'in').length], [25, 4, 4])
})
