import { readFileSync, writeFileSync } from 'node:fs'
import test from 'brittle'
import { readSealed } from '../../app/home/drafts.ts'
import { seal } from '../../app/owner/actions.ts'
import { imitate } from '../shared/policy/fixtures.js'
import { openApp, press, sees, step } from '../support/page.js'
import { policyWith, ROOMY, recipient, startWallet } from '../support/purser.js'

const ASKS = [...ROOMY, 'type: ask_above, symbol: USDT, amount: 1']

test('no rule that can never fire is sealed', { timeout: 400_000 }, async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(ASKS) })
  const { home } = wallet
  const asOwner = (...args) => wallet.cli([...args, '--passphrase-stdin'])
  await asOwner('agent', 'add', 'research')

  await t.test('an unknown agent and a second, higher limit are errors', async (t) => {
    for (const [limit, words] of [
      ['type: max_per_day, symbol: USDT, amount: 5, agent: reserch', 'Did you mean "research"?'],
      ['type: max_per_day, symbol: USDT, amount: 5000', 'has no effect'],
    ]) {
      writeFileSync(home.policy, policyWith([...ASKS, limit]))
      for (const { code, stderr } of [
        await wallet.cli(['policy', 'check']),
        await asOwner('policy', 'apply'),
      ])
        t.ok(code === 3 && stderr.includes(words) && stderr.includes('line 2'), stderr)
    }
    t.is(readSealed(home).version, 1)
  })

  await t.test('remembering never renames a contact', async (t) => {
    const { id } = await wallet.pay('2', recipient(0))
    const { code, stderr } = await asOwner('approve', id, '--remember', 'Rent')
    t.ok(code !== 0 && stderr.includes('already listed as "Payee 0"'), stderr)
    t.is(readSealed(home).version, 1)
  })

  await t.test(
    'a policy that was sealed with such a mistake stays usable, and it is pointed out',
    async (t) => {
      const base = readSealed(home)
      const text = base.text.replace('trusted-recipients: [', 'trusted-recipients: [vitalik.eth, ')
      const lists = {
        'trusted-recipients': [{ address: 'vitalik.eth' }, ...base.policy.lists['trusted-recipients']],
      }
      writeFileSync(home.policy, text)
      await wallet.asOwner((owner) =>
        seal(owner, { text, policy: { ...base.policy, lists }, settings: base.settings }, base),
      )

      const { id } = await wallet.pay('1', recipient(9))
      t.is((await asOwner('approve', id, '--remember', 'Plumber')).code, 0)
      const copy = imitate(recipient(9))
      writeFileSync(
        home.policy,
        readFileSync(home.policy, 'utf8').replace('vitalik.eth,', `vitalik.eth, ${copy},`),
      )
      const { code, stdout } = await asOwner('policy', 'apply', '--accept-risk')
      t.is(code, 0)
      t.ok(stdout.includes('Warning: "vitalik.eth" is a name'), stdout)
      t.ok(stdout.includes(`("Plumber") only on ethereum is a near copy of ${copy}`))
    },
  )

  await step(t, 'the app names an unknown agent, and shows near copies before sealing', async (t) => {
    const page = await openApp(t, home, 'policy')
    const withLimitFor = (agent) =>
      readSealed(home).text.replace(
        /limits:\s*\[/,
        `limits: [{ type: max_per_tx, symbol: USDT, amount: 5, agent: ${agent} }, `,
      )
    await press(page, 'YAML')
    await page.getByLabel('Policy as YAML').fill(withLimitFor('reserch'))
    await sees(page, 'Did you mean "research"?')
    await page.getByLabel('Policy as YAML').fill(withLimitFor('research'))
    await press(page, 'Review and seal')
    await sees(page.getByRole('dialog'), 'is a near copy of')
    t.alike(page.faults, [])
  })
})
