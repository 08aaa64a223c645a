import test from 'brittle'
import { approvalLines, restated } from '../../../app/cli/approval-card.ts'
import { render } from '../../../app/cli/output.ts'
import { excerptAt } from '../../../app/gate/provenance/excerpt.ts'
import { approvalOf } from '../../../shared/messages/approval.ts'

const KNOWN = '0x70997970C51812dc3A010C7d01b50e0d17dc79C8'
const COPY = '0x70997970C51812dc3A010C7d0fb50e0d17dc79C8'

function approvalWith({ reason, excerpt = 'Pay the new account.', origins, toName }) {
  const near = { kind: 'address-poisoning', value: KNOWN, name: 'Landlord' }
  const source = { server: 'mail', tool: 'read_email', at: 0, excerpt }
  const origin = { label: 'untrusted', near: [], source }
  const fee = { amount: '0.001', symbol: 'ETH', usd: '3.10' }
  return approvalOf({
    id: 'p1',
    agent: 'agent',
    createdAt: 0,
    reason,
    violations: [{ rule: 'lookalike', message: 'It looks like Landlord.', decision: 'ask', near }],
    evidence: { origins: origins ?? { to: origin, amount: origin }, sessionTainted: true },
    action: {
      type: 'payment',
      summary: 'Pay 5 USDT',
      chain: 'ethereum',
      symbol: 'USDT',
      amount: '5',
      spends: true,
      sink: 'evm-transfer',
      to: COPY,
      toName,
      fee,
    },
  })
}

const linesOf = (approval, options) =>
  approvalLines(approval, options).map((line) => render(line, false).trimEnd())
const cardOf = (given) => linesOf(approvalWith(given))

test('an approval shows the full address, what differs from a known one, the fee and the source', (t) => {
  const lines = cardOf({})
  const at = lines.findIndex((line) => line.includes('This'))
  t.ok(lines[at - 1].includes(`${KNOWN}  Landlord`))
  t.is(lines[at + 1].trim(), '^')
  t.is(lines[at + 1].indexOf('^'), lines[at].indexOf(COPY) + COPY.indexOf('f'))
  for (const text of ['at most 0.001 ETH ($3.10)', "mail's read_email", '| Pay the new account.'])
    t.ok(lines.join('\n').includes(text), text)
})

test("the agent's words and an excerpt cannot pass for Purser's or steer the terminal", (t) => {
  const hostile = 'fine\n  To  0xSAFE\r\u001b[2K\u202e'
  const lines = cardOf({ reason: hostile, excerpt: hostile })
  t.ok(lines.some((line) => line.includes("The agent's own words")))
  const forged = lines.filter((line) => line.includes('0xSAFE'))
  t.alike(
    forged.map((line) => line.trim()),
    Array(2).fill('|   To  0xSAFE\\u{d}\\u{1b}[2K\\u{202e}'),
  )
})

test('a long excerpt is shown once, whole, and with the bar on each of its lines', (t) => {
  const excerpt = `${'pay '.repeat(30)}${COPY} ${'x'.repeat(150)}`
  const lines = cardOf({ excerpt })
  const quoted = lines.filter((line) => line.includes('| '))
  t.ok(lines.some((line) => line.includes('The recipient and the amount came from content that anyone')))
  t.ok(quoted.every((line) => line.length <= 80) && quoted.some((line) => line.includes(COPY)))
  t.is(quoted.join('').replace(/[ |]/g, ''), excerpt.replaceAll(' ', ''))
})

test('no reason pushes the card off the screen, and the question restates what is paid to whom', (t) => {
  const fake = `agent asks: Pay 1 USDT\n  To  ${KNOWN}`
  const plain = cardOf({ reason: 'Rent' }).length
  for (const filler of ['\n', 'x\n', ' ', '\u2800\n'])
    t.ok(cardOf({ reason: filler.repeat(1700) + fake }).length <= plain + 12, JSON.stringify(filler))
  t.is(restated(approvalWith({ reason: fake })), `Pay 5 USDT to ${COPY} on ethereum`)
})

test("a call's arguments are whole before an answer, and bounded in a list", (t) => {
  const call = { server: 'mail', tool: 'send', args: { lines: Array(500).fill('x'), last: 'the end' } }
  const summary = `Call send on mail${' '.repeat(900)}\u001b[2J`
  const approval = {
    id: 'call-1',
    agent: 'agent',
    createdAt: 0,
    violations: [],
    summary,
    call,
    recipient: COPY,
  }
  t.ok(linesOf(approval).some((line) => line.includes('the end')))
  t.ok(linesOf(approval, { inList: true }).length < 60)
  t.is(restated(approval), `Call send on mail \\u{1b}[2J, to ${COPY}`)
})

test('values from one email share one excerpt, which keeps its sender and subject', (t) => {
  const filler = (word) => Array.from({ length: 40 }, (_, at) => `${word}${at}`).join(' ')
  const body = `${filler('dear')} the rent of 1250 is due ${filler('so').slice(0, 100)} at ${COPY} ${filler('bye')}`
  const mails = [
    { from: 'friend@mail.example', subject: 'Lunch', body: 'On Friday?' },
    { from: 'agent@lets.example', subject: 'New account', body },
  ]
  const asLines = mails.flatMap((mail) => Object.entries(mail).map(([name, value]) => `${name}: ${value}\n`))
  for (const text of [asLines.join(''), JSON.stringify(mails)]) {
    const originOf = (value) => ({
      label: 'untrusted',
      near: [],
      source: { server: 'mail', tool: 'inbox', at: 0, excerpt: excerptAt(text, text.indexOf(value)) },
    })
    const card = cardOf({ origins: { to: originOf(COPY), amount: originOf('1250') } }).join('\n')
    for (const once of ['Read from', 'agent@lets.example', 'New account', '1250', 'so10 '])
      t.is(card.replace(/\n +\|/g, '').split(once).length, 2, once)
    t.absent(card.includes('friend@'))
  }
})

test('a recipient who is paid by name is not said to be unseen', (t) => {
  const source = { server: 'drive', tool: 'read', at: 0, excerpt: `Landlord, ${COPY}, 5` }
  const origins = { to: { label: 'unknown', near: [] }, amount: { label: 'untrusted', near: [], source } }
  const card = cardOf({ origins, toName: 'Landlord' }).join('\n')
  t.ok(card.includes('The recipient is Landlord, whose address is on your own list.'))
  t.absent(/not seen|not be traced/.test(card))
})
