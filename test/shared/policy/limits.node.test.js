// Monthly limits, limits for one kind of action, task budgets and contacts' chains, without a wallet.
import test from 'brittle'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { readContacts } from '../../../shared/policy/contact-sheet.ts'
import { describeChanges } from '../../../shared/policy/diff.ts'
import { addContact, addContacts } from '../../../shared/policy/edit.ts'
import { replay } from '../../../shared/policy/replay.ts'
import { decideSpend } from '../../../shared/policy/spend.ts'
import { checkBudget, parseBudget } from '../../../shared/policy/task.ts'
import {
  addressOf,
  compile,
  factsOf,
  LANDLORD,
  parse,
  payment,
  policyText,
  STRANGER,
  verdicts,
} from './fixtures.js'

const DAILY = 'max_per_day, symbol: USDT, amount: 250'
const MONTHLY = 'max_per_month, symbol: USDT, amount: 1000'
const LENDING = 'max_per_day, symbol: USDT, amount: 45000, action: yield'
const deposit = (amount) => payment(amount, { type: 'yield', sink: 'yield', to: undefined })
const decide = (limits, action, spent) =>
  verdicts(decideSpend(compile(policyText(limits)), { action, agent: 'agent' }, factsOf(spent)))
const effects = (before, after) =>
  describeChanges(...[before, after].map((text) => ({ text, policy: parse(text), settings: {} }))).map(
    ({ effect }) => effect,
  )
const trusted = (text) => parse(text).lists['trusted-recipients']

test('a monthly limit alone lets an asset be spent', (t) => {
  t.alike(decide([MONTHLY], payment('1000')), [])
  t.alike(decide([MONTHLY], payment('1'), [{ amount: '1000' }]), ['block max_per_month'])
})

test('a kind with its own daily limit is judged and counted apart, but not from the agent’s limits', (t) => {
  const general = [DAILY, 'max_per_tx, symbol: USDT, amount: 100', 'ask_above, symbol: USDT, amount: 50']
  const lent = [{ amount: '45000', action: 'yield', apart: true }]
  t.alike(decide([...general, LENDING], deposit('45000'), [{ amount: '250', action: 'payment' }]), [])
  t.alike(decide([...general, LENDING], deposit('1'), lent), ['block max_per_day'])
  t.alike(decide([...general, LENDING], payment('50'), lent), [])
  t.alike(decide([LENDING], payment('1')), ['block max_per_day'], 'it opens no payment')
  t.alike(decide([LENDING, `${DAILY}, agent: agent`], deposit('251')), ['block max_per_day'])
  t.alike(decide([DAILY, 'max_per_tx, symbol: USDT, amount: 900, action: yield'], deposit('901')), [
    'block max_per_day',
    'block max_per_tx',
  ])
  t.alike(
    decide([DAILY, LENDING], payment('1'), [{ amount: '250', action: 'yield' }]),
    ['block max_per_day'],
    'adding such a limit refills nothing',
  )
  t.exception(
    () => parse(policyText(['max_fee_per_day, symbol: ETH, amount: 1, action: swap'])),
    /no "action"/,
  )
  t.exception(() => parse(policyText([`${DAILY}, action: lend`])), /swap, bridge, yield/)
})

test('the diff tells which way each new limit goes', (t) => {
  const change = (before, after) => effects(policyText(before), policyText(after))
  t.alike(change([DAILY], [DAILY, MONTHLY]), ['tighter'])
  t.alike(change([DAILY, MONTHLY], [MONTHLY]), ['looser'])
  t.alike(change([DAILY], [DAILY, LENDING]), ['looser'])
  t.alike(change([DAILY, LENDING], [LENDING]), ['tighter'])
  t.alike(change([DAILY], [DAILY, 'ask_expiry, hours: 72']), ['looser'])
})

test('replay counts by the calendar month', async (t) => {
  const entries = ['01-02', '01-30', '02-01'].map((day) => ({
    type: 'proposal.submitted',
    at: Date.parse(`2027-${day}`),
    proposal: { id: day, status: 'submitted', agent: 'agent', violations: [], action: payment('600') },
    data: { decision: 'allow' },
  }))
  const changed = []
  for await (const { id } of replay({ policy: parse(policyText([MONTHLY])) }, entries)) changed.push(id)
  t.alike(changed, ['01-30'])
})

test('a task budget is read as typed, and in dollars needs a price for all but dollar tokens', (t) => {
  t.alike(['5 usdt0', ' 0.50USDC', '$5'].map(parseBudget), [
    { amount: '5', symbol: 'USDT' },
    { amount: '0.5', symbol: 'USDC' },
    { amount: '5', symbol: 'USD' },
  ])
  for (const text of ['5', '1,500 USD', '0 USD', '-1 USD', '1e3 USD'])
    t.exception(() => parseBudget(text), text)
  const check = (action) => checkBudget(parseBudget('5 USD'), action, 'task', () => 0n).length
  t.alike(
    [
      payment('5'),
      payment('5.01'),
      payment('1', { symbol: 'ETH' }),
      payment('1', { symbol: 'ETH', usd: '5' }),
    ].map(check),
    [0, 1, 1, 0],
  )
})

test('remembering adds a chain to a contact and never takes one away', (t) => {
  const base = policyText([DAILY])
  const remember = (text, name, address, chain) =>
    addContact(text, name, address, { chains: [chain], widens: true })
  const once = remember(base, 'Exchange', STRANGER, 'base')
  const twice = remember(once, 'Exchange', STRANGER, 'plasma')
  t.alike(trusted(twice)[1].chains, ['base', 'plasma'])
  t.is(trusted(remember(base, 'Landlord', LANDLORD, 'base'))[0].chains, undefined)
  t.alike([effects(once, twice), effects(twice, once)], [['looser'], ['tighter']])
  t.exception(() => parse(once.replace('base', 'bsae')), /Did you mean "base"/)
})

test('a contact file is read whole, or refused with its row', (t) => {
  const [ana, bo] = [addressOf('ana'), addressOf('bo')]
  const read = (...rows) => readContacts(rows.join('\r\n'), KNOWN_CHAINS)
  const contacts = read(
    'Contractors',
    '',
    'NAME;Address;Wallet;Network',
    `Ana;1 Main St;${ana.toLowerCase()};Base`,
    ';;;',
    `Bo;;${bo};`,
    `ana;;${ana};plasma`,
  )
  t.alike(trusted(addContacts(policyText([DAILY]), contacts)).slice(1), [
    { name: 'Ana', address: ana, chains: ['base', 'plasma'] },
    { name: 'Bo', address: bo },
  ])
  for (const [row, cause] of [
    [`Ana,${bo},`, /already given/],
    [`Bo,${ana},`, /same address/],
    ['Bo,1.23E+47,', /not a crypto address/],
    ['Bo,,', /no address/],
    [`Bo,${bo},arbitrun`, /"arbitrum"/],
    [`B\ufffd,${bo},`, /UTF-8/],
  ])
    t.exception(() => read('name,address,chains', `Ana,${ana},`, row), new RegExp(`Row 3: .*${cause.source}`))
})
