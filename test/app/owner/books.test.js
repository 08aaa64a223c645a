// The entries here have only what version 0.1.0 wrote.
import test from 'brittle'
import { readStatement } from '../../../app/owner/books/books.ts'
import { koinlyLines } from '../../../app/owner/books/koinly.ts'

const usdt = { chain: 'ethereum', symbol: 'USDT' }
const at = (day) => Date.parse(`2026-${day}T12:00Z`)

function arrival(day, amount, txHash, more) {
  const data = { ...usdt, amount, txHash, block: at(day), arrivedAt: at(day), ...more }
  return { at: at(day), type: 'transfer.received', data }
}

function proposal(day, id, action, more) {
  const fields = { id, agent: 'agent', txHash: id, action: { summary: '', ...usdt, ...action } }
  const feePaid = { symbol: 'ETH', amount: '0.001' }
  return [
    { at: at(day), type: 'proposal.submitted', proposal: { ...fields, status: 'submitted' } },
    {
      at: at(day),
      type: 'proposal.confirmed',
      proposal: { ...fields, status: 'confirmed', feePaid, ...more },
    },
  ]
}

const deposit = (day, id, amount, details) =>
  proposal(day, id, { type: 'yield', amount, spends: true, details })
const withdrawal = (day, id, amount) =>
  proposal(
    day,
    id,
    { type: 'yield', amount, spends: false, receive: { ...usdt, amount } },
    { received: { ...usdt, amount, txHash: id } },
  )

function statementOf(entries, period = {}, known = []) {
  const ledger = entries.flat().map((entry, index) => ({
    ...entry,
    seq: index + 1,
    id: entry.proposal?.id ?? `${index + 1}`,
    log: 'wallet',
  }))
  return readStatement([ledger], known, period)
}
const incoming = ({ rows }) =>
  rows.filter(({ direction }) => direction === 'in').map(({ kind, amount }) => `${kind} ${amount}`)
const balances = (rows) => rows.map(({ kind, asset, balance }) => `${kind} ${balance} ${asset}`)

test('a withdrawal is no income, whether its receipt is entered before, between or after its own entries', async (t) => {
  const [sent, confirmed] = withdrawal('02-01', 'w', '45010')
  const back = arrival('02-01', '45010', 'w')
  for (const entries of [
    [back, sent, confirmed],
    [sent, back, confirmed],
    [sent, confirmed, back],
  ])
    t.alike(incoming(await statementOf([deposit('01-01', 'd', '45000'), entries])), [
      'yield 45000',
      'interest 10',
    ])
  t.alike(
    incoming(await statementOf([deposit('01-01', 'd', '45010'), sent, back])),
    ['yield 45010'],
    'also before it is confirmed',
  )
})

test('what was lent before the books opened is not interest', async (t) => {
  const out = [withdrawal('02-01', 'w', '45110'), arrival('02-01', '45110', 'w')]
  t.alike(incoming(await statementOf(out)), ['yield 45110'])
  t.alike(incoming(await statementOf([deposit('01-01', 'd', '100'), ...out])), ['yield 45110'])
  const recorded = deposit('01-01', 'd', '100', { lent: '45000' })
  t.alike(incoming(await statementOf([recorded, ...out])), ['yield 45100', 'interest 10'])
})

test('each period opens where the last closed, from a balance that was read at any time', async (t) => {
  const entries = [
    arrival('01-10', '100', 'a'),
    deposit('01-31', 'd', '40'),
    proposal('02-01', 'p', { type: 'payment', amount: '7', spends: true }),
    // It was in the balance that was read, and was entered after the reading.
    arrival('02-02', '3', 'late'),
    arrival('03-01', '20', 'b'),
  ]
  const known = [{ ...usdt, amount: '556', block: at('02-15'), seq: 5, at: at('02-15') }]
  const january = await statementOf(entries, { from: '2026-01-01', to: '2026-01-31' }, known)
  t.alike(balances([...january.opening, ...january.closing]), [
    'opening balance 500 USDT',
    'closing balance 560 USDT',
    'closing lent 40 USDT',
  ])
  const later = await statementOf(entries, { from: '2026-02-01' }, known)
  t.alike(balances(later.opening), ['opening balance 560 USDT', 'opening lent 40 USDT'])
  t.is(later.closing[0].balance, '576')
  const openings = (statement) =>
    [...koinlyLines(statement)].filter((line) => line.includes('opening')).length
  t.alike([openings(january), openings(later)], [1, 0], 'Koinly gets the first balance once')
  t.alike((await statementOf(entries, { to: '2025-12-31' }, known)).closing, [])
})

test('a receipt that a reorg undid is taken back in the period in which that was seen', async (t) => {
  const receipt = arrival('01-31', '100', 'a')
  const entries = [receipt, { ...receipt, type: 'transfer.reversed', at: at('02-01') }]
  t.alike(incoming(await statementOf(entries, { to: '2026-01-31' })), ['receipt 100'])
  const { rows } = await statementOf(entries, { from: '2026-02-01' })
  t.alike(
    rows.map(({ kind, direction, amount }) => [kind, direction, amount]),
    [['reversal', 'out', '100']],
  )
})
