import test from 'brittle'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { startRelayer } from '../sandbox/relayer.js'
import { startTrader } from '../support/defi.js'
import { booksOf, payIn } from '../support/income.js'
import { eventually, recipient } from '../support/purser.js'

const KOINLY_HEADER =
  'Date,Sent Amount,Sent Currency,Received Amount,Received Currency,Fee Amount,Fee Currency,Net Worth Amount,Net Worth Currency,Label,Description,TxHash'

const ofKind = (rows, kind) => rows.filter((row) => row.kind === kind)
const balancesOf = (rows, kind) =>
  Object.fromEntries(ofKind(rows, kind).map(({ chain, asset, balance }) => [`${chain} ${asset}`, balance]))

test('the books match the chains to the last unit, and only money from others is income', {
  timeout: 300_000,
}, async (t) => {
  const wallet = await startTrader(t, { chains: ['ethereum', 'arbitrum'] })
  const [ethereum] = wallet.chains
  startRelayer(t, wallet.chains)
  const daemon = await wallet.daemon()
  // The balances are read before anything moves, so the closing ones rest on the movements alone.
  await eventually(async () => (await daemon.wallet('knownBalances', {})).balances.length >= 7)

  async function done(proposing) {
    const proposal = await eventually(async () => {
      const now = await wallet.outcome(await proposing)
      return now.status !== 'submitted' && now
    }, 120_000)
    t.is(proposal.status, 'confirmed', proposal.action.summary)
    return proposal
  }
  const rent = await done(wallet.pay('5', recipient(0), { reference: 'March rent' }))
  const send = [
    'send',
    '0.01',
    'ETH',
    '--to',
    'Payee 1',
    '--chain',
    'ethereum',
    '--json',
    '--passphrase-stdin',
  ]
  const gift = await done(
    wallet.cli([...send, '--reason', 'A refund', '--reference', 'CN-7']).then(({ json }) => json),
  )
  const swap = await done(wallet.swap('100', 'USDT', 'ETH'))
  const gold = await done(wallet.swap('50', 'USDT', 'XAUT'))
  const bridge = await done(wallet.bridge('30'))
  // Its sum is that of the withdrawal below, which must not pay it.
  const invoice = await wallet.tool('create_invoice', { amount: '200', symbol: 'USDT', chain: 'ethereum' })
  await done(wallet.deposit('500'))
  const part = await done(wallet.withdraw('200'))
  t.is(balancesOf(await booksOf(wallet), 'closing balance')['arbitrum ETH'], '1')
  await ethereum.rpc('evm_increaseTime', 3600)
  await ethereum.rpc('evm_mine')
  const rest = await done(wallet.withdraw('all'))
  const paidIn = await payIn(wallet, recipient(2), invoice.toPay)
  await ethereum.fund(wallet.address, { ETH: '0.5' })
  await ethereum.rpc('evm_mine')

  const rows = await eventually(async () => {
    const all = await booksOf(wallet)
    return (
      all.filter(({ direction }) => direction === 'in').length === 8 &&
      all.some(({ reference }) => reference === 'INV-0001') &&
      all
    )
  }, 90_000)
  const held = {}
  for (const chain of wallet.chains) {
    for (const symbol of ['USDT', 'XAUT', 'ETH']) {
      const balance = await chain.balanceOf(wallet.address, symbol)
      if (balance !== '0') held[`${chain.name} ${symbol}`] = balance
    }
  }
  const sorted = (object) => Object.entries(object).sort()
  t.alike(sorted(balancesOf(rows, 'closing balance')), sorted(held))
  t.alike(sorted(balancesOf(rows, 'opening balance')), [
    ['arbitrum ETH', '1'],
    ['arbitrum USDT', '1000'],
    ['ethereum ETH', '1'],
    ['ethereum USDT', '1000'],
    ['ethereum XAUT', '0'],
  ])
  t.alike(ofKind(rows, 'closing lent'), [])

  t.alike(
    ofKind(rows, 'receipt').map(({ amount, hash, reference, counterpartyName }) => [
      amount,
      hash,
      reference,
      counterpartyName,
    ]),
    [
      ['200.000001', paidIn, 'INV-0001', 'Payee 2'],
      ['0.5', undefined, undefined, undefined],
    ],
  )
  const { invoices } = await wallet.tool('invoice_status')
  t.alike([invoices[0].status, invoices[0].payments.length], ['paid', 1])
  const rowsOf = ({ id }) => rows.filter((row) => row.proposal === id)
  const sides = (proposal) =>
    rowsOf(proposal).map(({ kind, direction, amount }) => `${kind} ${direction} ${amount}`)
  const interest = formatAmount(parseAmount(rest.received.amount) - parseAmount('300'))
  t.ok(Number(interest) > 0, `${interest} of interest`)
  t.alike(sides(swap), ['swap out 100', `swap in ${swap.received.amount}`])
  t.alike(sides(gold), ['swap out 50', `swap in ${gold.received.amount}`])
  t.alike(sides(bridge), ['bridge out 30', 'bridge in 30'])
  t.alike(sides(part), ['yield out 0', 'yield in 200'])
  t.alike(sides(rest), ['yield out 0', 'yield in 300', `interest in ${interest}`])
  t.is(rowsOf(rent)[0].reference, 'March rent')
  t.alike(
    rowsOf(gift).map(({ agent, reason, reference }) => [agent, reason, reference]),
    [['owner', 'A refund', 'CN-7']],
  )

  await t.test("Koinly's file has its template's columns, and the same totals", async (t) => {
    const { stdout } = await wallet.cli(['ledger', 'export', '--money', '--format', 'koinly'])
    const [header, ...lines] = stdout.trimEnd().split('\r\n')
    t.is(header, KOINLY_HEADER)
    const totals = { USDT: 0n, XAUT: 0n, ETH: 0n }
    const tags = []
    for (const line of lines) {
      const [date, sent, sentIn, received, receivedIn, fee, feeIn, , , tag] = line.split(',')
      t.ok(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC$/.test(date) && (sent || (received && !fee)), line)
      if (sent) totals[sentIn] -= parseAmount(sent)
      if (fee) totals[feeIn] -= parseAmount(fee)
      if (received) totals[receivedIn] += parseAmount(received)
      if (tag) tags.push(tag)
    }
    for (const [key, balance] of Object.entries(held)) totals[key.split(' ')[1]] -= parseAmount(balance)
    t.alike(totals, { USDT: 0n, XAUT: 0n, ETH: 0n })
    t.alike(tags.sort(), ['cost', 'cost', 'cost', 'cost', 'income', 'lending interest'])
  })

  await wallet.stop()
  const closed = balancesOf(await booksOf(wallet), 'closing balance')
  t.alike(sorted(closed), sorted(held), 'a locked wallet exports the same')
})
