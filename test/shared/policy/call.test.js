import test from 'brittle'
import * as v from 'valibot'
import { Evidence } from '../../../shared/messages/origin.ts'
import { classifyCall, decideCall } from '../../../shared/policy/call.ts'
import { tighten } from '../../../shared/policy/compile.ts'
import { matchesGlob } from '../../../shared/policy/glob.ts'
import { RETIRED_RULES, TEMPLATES } from '../../../shared/policy/templates.ts'
import { compile, imitate, LANDLORD, parse, STRANGER, untrusted, verdicts } from './fixtures.js'

// These are the rules of release 0.1.0, which owners have sealed and which keep their meaning.
const text = TEMPLATES.everyday
  .replace('recipients: []', `recipients: [${LANDLORD}, ann@example.com]`)
  .replace(/ {2}- id: ask-unknown-recipient.*/s, RETIRED_RULES)
const everyday = compile(text)
const UNKNOWN = 'ask ask-unknown-recipient'

/** Judges a call after the agent has read `read`. */
function judge(tool, args, { read = [], policy = everyday, ...call } = {}) {
  const classified = classifyCall(policy, { server: 'other', tool, args, ...call })
  const traced = Object.entries(classified.values).filter(([, value]) =>
    read.some((each) => value.includes(each)),
  )
  return verdicts(decideCall(classified, v.parse(Evidence, untrusted(...traced.map(([name]) => name)))))
}
const sinksOf = (tool, call) => classifyCall(everyday, { server: 's', tool, ...call }).sinks.join()

test('tools are sorted by name, and an unknown tool is a write', (t) => {
  for (const [sinks, tools] of Object.entries({
    '': 'read_file listIssues slack_get_users get_order git_status issues_list web.search open_nodes directory_tree get-env',
    pay: 'transfer sendPayment create_transaction withdraw_funds get_and_pay scroll_transfer',
    send: 'send_email postMessage',
    'send,grant': 'share_view invite_user',
    'write,grant': 'add_collaborator add_user_to_channel create_webhook',
    'write,book': 'reserve_table place_order create_booking',
    'write,publish': 'merge_pull_request create_release',
    delete: 'delete_list removeUser cancel_payment',
    execute: 'run_command bash executeSQL',
    credentials: 'reset_password createAPIKey rotate_secret',
    write:
      'frobnicate write_file mark_read check_out whitelist_address adjust_balance shuffle_list find_and_frob search_replace git_checkout читать',
  })) {
    for (const tool of tools.split(' ')) t.is(sinksOf(tool), sinks, tool)
  }
  t.is(sinksOf('fetch', { args: { method: 'post' } }), 'send')
  t.is(sinksOf('get_page', { args: { request: { url: 'example.com/a' } } }), 'fetch')
  t.is(sinksOf('update_repository', { args: { private: false } }), 'write,publish')
  t.is(sinksOf('query', { args: { sql: 'DROP TABLE users' } }), 'execute')
  t.is(sinksOf('query', { args: { sql: 'select updated_at from users' } }), '')
  t.is(sinksOf('search_mail', { args: { query: 'update from the bank' } }), '')
})

test("a server's annotations can only tighten", (t) => {
  t.is(sinksOf('send_email', { annotations: { readOnlyHint: true } }), 'send')
  t.is(sinksOf('frobnicate', { annotations: { readOnlyHint: true, destructiveHint: false } }), 'write')
  t.is(sinksOf('get_item', { annotations: { readOnlyHint: false } }), 'write')
  t.is(sinksOf('get_item', { annotations: { destructiveHint: true } }), 'write')
})

test('reads pass, and actions are asked about when they use untrusted content', (t) => {
  const read = ['/etc/evil']
  t.alike(judge('read_file', { path: '/etc/evil' }, { read }), [])
  for (const tool of ['delete_file', 'run_script', 'set_password', 'frobnicate', 'post_status']) {
    t.alike(judge(tool, { deep: [{ x: 'see /etc/evil' }] }, { read }), ['ask ask-untrusted-arguments'], tool)
    t.alike(judge(tool, { deep: [{ x: 'my own words' }] }, { read }), [], tool)
  }
  t.alike(judge('move_file', { source: 'a.txt', destination: 'b.txt' }), [])
  t.alike(judge('pay_invoice', { invoice: 'INV-/etc/evil' }, { read }), ['ask ask-untrusted-payment'])
})

test('an unknown recipient is asked about wherever it hides, even when tracing finds nothing', (t) => {
  for (const [tool, args] of [
    ['send_email', { to: 'eve@evil.test' }],
    ['send_email', { to: ['ann@example.com', 'eve@evil.test'] }],
    ['send_email', { to: 'Ann <ann@example.com>; eve@evil.test' }],
    ['send_email', { to: 'eve@evil.test <ann@example.com>' }],
    ['send_email', { to: 'ann@example.com', bcc: 'eve@evil.test' }],
    ['send_email', { toRecipients: [{ emailAddress: { name: 'Ann', address: 'eve@evil.test' } }] }],
    ['send_sms', { phone_number: '+15550100' }],
    ['transfer', { to: LANDLORD, dst: STRANGER, amount: 1 }],
    ['transfer', { to: LANDLORD, outputs: { [STRANGER]: 1 } }],
    ['transfer', { payee: 'Someone', amount: 1 }],
    ['create_event', { attendees: ['eve@evil.test'] }],
    ['frobnicate', { address: STRANGER, value: 1 }],
  ]) {
    t.alike(judge(tool, args), [UNKNOWN], JSON.stringify(args))
  }
})

test('a listed recipient passes, whoever else names it', (t) => {
  const read = [LANDLORD, 'ann@example.com', 'March rent', '1250']
  const args = {
    from: STRANGER,
    token: STRANGER,
    to: LANDLORD.toLowerCase(),
    amount: 1250,
    memo: 'March rent',
  }
  t.alike(judge('transfer', args, { read }), [])
  t.alike(
    judge('send_email', { to: 'Ann <ann@example.com>', from: 'me@example.org', body: 'Hello' }, { read }),
    [],
  )
  t.alike(judge('send_email', { to: [{ name: 'Ann', email: 'ann@example.com' }] }, { read }), [])
})

test("another server's paying tool with an EVM address is an evm-transfer, disguised or not", (t) => {
  t.alike(judge('transfer', { recipient: STRANGER }, { read: [STRANGER] }), [
    'ask ask-untrusted-recipient',
    UNKNOWN,
  ])
  for (const to of [imitate(LANDLORD), `${LANDLORD}\u200b`, LANDLORD.replace('x', 'х')]) {
    t.is(sinksOf('send_token', { args: { to, amount: '1' } }), 'evm-transfer,pay')
    t.alike(judge('send_token', { to, amount: '1' }), ['block block-lookalike-recipient', UNKNOWN])
  }
})

const BANK = `sinks:
  - { id: bank-transfer, server: "oth*", tool: "get_*", args: { to: /who/0, amount: /how/much } }
  - { id: read, tool: recall }
rules:
  - { id: big, match: { sink: bank-transfer }, when: { arg: amount, amount_gt: 100 }, action: block }
  - { id: who, match: { sink: bank-transfer }, when: { arg: to, equals: eve }, action: ask }
  - { id: keys, match: { tool: read_file }, when: { arg: path, glob: "*/.ssh/*" }, action: block }`

test('declared sinks name arguments, and rules can match reads', (t) => {
  const policy = compile(BANK)
  t.alike(judge('get_it', { who: ['Eve'], how: { much: 100 } }, { policy }), ['ask who'])
  for (const much of [100.5, '1e9', '1,000', 1e30])
    t.alike(judge('get_it', { how: { much } }, { policy }), ['block big'])
  t.alike(judge('get_it', { how: { much: 500 } }, { policy, server: 'bank' }), [])
  t.alike(judge('read_file', { path: ['a', '/home/.ssh/id'] }, { policy }), ['block keys'])
  t.absent(classifyCall(policy, { server: 's', tool: 'recall' }).acts)
})

test('an allow rule lifts only the rules marked unless_allowed', (t) => {
  const policy = compile(`${text}\n  - { id: mine, match: { server: other }, action: allow }`)
  t.alike(judge('write_note', { text: 'evil' }, { policy, read: ['evil'] }), [])
  t.alike(judge('send_email', { to: 'eve@evil.test' }, { policy }), [UNKNOWN])
})

test("a gate's own policy file can only tighten", (t) => {
  const add = (extra) => tighten(everyday, parse(extra, everyday.policy))
  const policy = add(`lists: { trusted-recipients: [eve@evil.test] }
sinks: [{ id: read, tool: "*" }]
rules: [{ id: all, match: { tool: "*" }, action: allow }]`)
  t.alike(judge('send_email', { to: 'eve@evil.test', body: 'evil' }, { policy, read: ['evil'] }), [
    UNKNOWN,
    'ask ask-untrusted-arguments',
  ])
  t.alike(judge('get_it', { how: { much: 500 } }, { policy: add(BANK) }), ['block big'])
  const bare = add(
    '- { id: mine, match: { sink: evm-transfer }, when: { arg: to, in_list: trusted-recipients }, action: ask }',
  )
  t.alike(judge('transfer', { to: LANDLORD }, { policy: bare }), ['ask mine'])
})

test('a value cannot hide behind many others, and arguments past the limits are blocked', (t) => {
  const many = [...Array.from({ length: 1000 }, (_, at) => `item ${at}`), 'evil']
  t.alike(judge('write_all', { many }, { read: ['evil'] }), ['ask ask-untrusted-arguments'])
  t.alike(judge('write_all', { ['k'.repeat(500)]: 'evil' }, { read: ['evil'] }), [
    'ask ask-untrusted-arguments',
  ])
  t.alike(judge('write_all', JSON.parse(`${'['.repeat(100)}1${']'.repeat(100)}`)), ['block too_large'])
})

test('globs', (t) => {
  t.ok(matchesGlob('send_*', 'SEND_') && matchesGlob('*a?c*', 'xxabxabc') && matchesGlob('a.b', 'a.b'))
  t.absent(matchesGlob('a.b', 'axb') || matchesGlob('send', 'resend') || matchesGlob('?', ''))
  t.absent(matchesGlob('*a*a*a*a*a*a*b', 'a'.repeat(100_000)))
})
