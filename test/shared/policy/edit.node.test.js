import test from 'brittle'
import { addContact, removeContact, removeLimit, setLimit } from '../../../shared/policy/edit.ts'
import { TEMPLATES } from '../../../shared/policy/templates.ts'
import { LANDLORD, parse, policyText, STRANGER } from './fixtures.js'

const trusted = (text) => parse(text).lists['trusted-recipients']
const written = (text) => text.split('\n').filter(Boolean)
const comments = (text) => text.match(/#.*/g)

test('a contact is added wherever the list stands, or does not yet', (t) => {
  for (const lists of [
    '',
    'lists:',
    'lists: {}',
    'lists: []',
    'lists:\n  trusted-recipients: # none yet',
    'lists: { trusted-recipients: [] }',
  ]) {
    const before = `schema: purser/policy@1\n${lists}`
    const text = addContact(before, 'Bo: "B", #1', STRANGER.toLowerCase())
    t.alike(trusted(text), [{ name: 'Bo: "B", #1', address: STRANGER }], lists)
    t.ok(text.includes('# none yet') === before.includes('# none yet'))
  }
})

test('adding a contact to a template changes nothing else but blank lines', (t) => {
  for (const template of Object.values(TEMPLATES)) {
    const entry = `\n  trusted-recipients:\n    - { name: Bo, address: ${STRANGER} }`
    t.alike(
      written(addContact(template, 'Bo', STRANGER)),
      written(template.replace('\n  trusted-recipients: []', entry)),
    )
  }
})

test('a contact is removed but never renamed, and a name in use is refused', (t) => {
  const text = policyText([])
  t.exception(() => addContact(text, 'Rent', LANDLORD), /already listed as "Landlord"/)
  t.exception(() => addContact(text, 'Rent', LANDLORD, { list: 'others' }), /already listed as "Landlord"/)
  t.alike(trusted(addContact(text, 'LANDLORD', LANDLORD)), trusted(text))
  t.alike(trusted(addContact(addContact(text, undefined, STRANGER), 'Bo', STRANGER))[1].name, 'Bo')
  t.alike(trusted(addContact(text, undefined, LANDLORD)), trusted(text))
  t.alike(trusted(removeContact(text, LANDLORD.toLowerCase())), [])
  t.exception(() => addContact(text, 'landlord', STRANGER), /already given/)
  t.exception(() => addContact(text, 'Bo', '0x12'), /not an EVM address/)
  t.exception(() => addContact('lists: [', 'Bo', STRANGER), /line 1/)
  t.exception(() => addContact('lists:\n  a: &a [x]\n  trusted-recipients: *a', 'Bo', STRANGER), /plain list/)
})

test('limits are changed, added and removed with comments and line endings kept', (t) => {
  const before = TEMPLATES.everyday.replaceAll('\n', '\r\n')
  const { limits } = parse(before)
  const raised = { type: 'max_per_day', symbol: 'USDT', amount: '300' }
  const added = { type: 'cooldown_seconds', seconds: 5 }
  const text = removeLimit(setLimit(setLimit(before, raised, 1), added), 0)
  t.alike(parse(text).limits, [raised, ...limits.slice(2), added])
  t.alike(comments(text), comments(before))
  t.absent(/[^\r]\n/.test(text))
  t.exception(() => setLimit(before, { ...raised, amount: '1,5' }), /comma/)
  t.exception(() => removeLimit(before, 99), /no limit number/)
})
