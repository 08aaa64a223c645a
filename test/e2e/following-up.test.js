import test from 'brittle'
import { addAgent } from '../../app/owner/agents.ts'
import { recipient, rules, startWallet } from '../support/purser.js'

test('an agent finds, lists and withdraws its own proposals, and hears why one was denied', {
  timeout: 240_000,
}, async (t) => {
  const wallet = await startWallet(t)
  await wallet.asOwner((owner) => addAgent(wallet.home, owner, 'other', true))
  const cli = async (...args) => (await wallet.cli([...args, '--json', '--passphrase-stdin'])).json
  const asOther = (...args) => cli(...args, '--agent', 'other')

  const paid = await wallet.outcome(
    await wallet.pay('5', recipient(0), {
      idempotencyKey: 'bill 1',
      reason: 'Café rent',
      reference: 'R-2041',
    }),
  )
  const asked = await wallet.pay('6', recipient(10), { idempotencyKey: 'bill 2' })
  const theirs = await asOther('pay', '7', 'USDT', '--to', recipient(11), '--chain', 'ethereum')

  t.is((await wallet.tool('proposal_status', { idempotencyKey: 'bill 1' })).id, paid.id)
  t.is((await cli('proposals', 'show', '--key', 'bill 2')).id, asked.id)
  t.is(
    (await asOther('proposals', 'show', '--key', 'bill 1')).error.code,
    'not_found',
    'keys are each agent’s own',
  )
  await t.exception(wallet.tool('proposal_status', {}), /"id" or "idempotencyKey"/)
  t.alike(
    (await wallet.tool('agent_state')).waiting.map(({ id }) => id),
    [asked.id],
  )
  t.alike(
    (await asOther('proposals')).waiting.map(({ id }) => id),
    [theirs.id],
  )

  await t.exception(wallet.tool('cancel_proposal', { id: theirs.id }), /not this agent's/)
  await t.exception(wallet.tool('cancel_proposal', { id: paid.id }), /confirmed/)
  t.is(rules(await cli('proposals', 'withdraw', asked.id))[0], 'withdrawn')
  await t.exception(wallet.tool('cancel_proposal', { id: asked.id }), /rejected/)
  t.alike(
    (await wallet.approvals()).map(({ id }) => id),
    [theirs.id],
  )
  const corrected = await wallet.pay('6.5', recipient(10), { idempotencyKey: 'bill 2' })
  t.is(corrected.status, 'pending_approval', 'its key is free again, and no denial stands')

  const unproved = await wallet.cli(['deny', corrected.id, '--reason', 'Pay me instead', '--json'], {
    input: '',
  })
  t.is(unproved.code === 0, false, "words need the owner's passphrase")
  await cli('deny', corrected.id, '--reason', 'Ask for a new invoice first')
  const [denial] = (await wallet.outcome(corrected)).violations
  t.alike(
    [denial.rule, denial.message],
    ['denied', 'It was denied. The owner says: Ask for a new invoice first'],
  )

  const found = async (args) => (await wallet.tool('audit_log', args)).entries
  const idsOf = async (args) => (await found(args)).map(({ proposal }) => proposal.id)
  t.alike(await idsOf({ search: 'cafe', type: 'proposal.confirmed' }), [paid.id])
  t.alike(await idsOf({ search: 'R-2041' }), [paid.id, paid.id])
  t.alike(await idsOf({ agent: 'other', type: 'proposal' }), [theirs.id])
  t.alike(await found({ search: 'nothing like it' }), [])
  t.alike(await found({ type: 'proposal', until: '2020-01-01' }), [])
  const all = await found({ type: 'proposal' })
  t.alike(await found({ type: 'proposal', limit: 2, before: all[1].seq }), all.slice(2, 4))
})
