import { readdirSync, readFileSync } from 'node:fs'
import test from 'brittle'
import * as v from 'valibot'
import { ensureDaemon } from '../../app/daemon/client.ts'
import { readSettings } from '../../app/home/drafts.ts'
import { act } from '../../app/owner/actions.ts'
import { restore } from '../../app/owner/backup/backup.ts'
import { ownerKeys } from '../../app/owner/keys.ts'
import { unlock } from '../../app/owner/unlock.ts'
import { emptyHome, PASSPHRASE, recipient } from '../support/purser.js'
import { factsOf } from './facts.js'

const FOLDER = 'test/fixtures/homes'

for (const file of readdirSync(FOLDER).filter((name) => name.endsWith('.json'))) {
  const release = file.slice(0, -'.json'.length)

  test(`a home made by release ${release} opens whole`, { timeout: 120_000 }, async (t) => {
    const home = emptyHome(t)
    await restore(home, `${FOLDER}/${release}.purser-backup`, PASSPHRASE)
    const keys = await ownerKeys(home, PASSPHRASE)
    const { frozen, suspended } = (await unlock(home, keys)).unlocked
    t.is(frozen, false)
    const daemon = await ensureDaemon(home)
    for (const { kind, id } of suspended)
      await act({ daemon, signing: keys.signing }, { type: 'reinstate', kind, id })
    t.is((await daemon.call('purser/verify', {})).ok, true)

    t.alike(
      readSettings(home),
      (await daemon.wallet('sealed', {})).sealed.settings,
      'no chain or token is added',
    )

    const expected = JSON.parse(readFileSync(`${FOLDER}/${file}`, 'utf8'))
    const facts = await factsOf(daemon)
    facts.ledger = facts.ledger.slice(0, expected.ledger.length)
    for (const [name, fact] of Object.entries(expected)) t.alike(facts[name], fact, name)

    const payment = {
      amount: '5',
      symbol: 'USDT',
      chain: 'ethereum',
      to: recipient(0),
      reason: 'Again',
      confidence: 1,
    }
    const again = await daemon.tool('propose_payment', { ...payment, idempotencyKey: 'invoice 1' }, v.any())
    t.alike([again.status, again.duplicate], ['confirmed', true], 'its idempotency keys hold')
    if (expected.tasks) {
      const { limits } = await daemon.wallet('policyStatus', { agent: 'errand' })
      const { spent, remaining } = limits.find(({ type }) => type === 'task_budget')
      t.alike([spent, remaining], ['1.5', '3.5'], 'a budget does not refill')
    }
    t.ok((await daemon.tool('swarm_state', {}, v.any())).economics, "the marketplace's store opens")
  })
}
