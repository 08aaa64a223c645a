import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { restore } from '../../app/owner/backup/backup.ts'
import { officeOf } from '../gate/support/gate.js'
import { emptyHome, PASSPHRASE, purser, recipient, startWallet } from '../support/purser.js'

const SLOW = { timeout: 240_000 }

test(
  'a payment is one row, found by any beginning, however many entries lie between its states',
  SLOW,
  async (t) => {
    const wallet = await startWallet(t)
    const { request } = officeOf(t, wallet)
    async function fill(calls) {
      await request('gate/open', { command: 'wrap', server: 'notes', pid: 1, agent: 'reader', startedAt: 0 })
      const call = (_, ref) =>
        request('gate/call', {
          ref,
          server: 'notes',
          tool: 'get_note',
          args: {},
          agent: 'reader',
          passed: true,
        })
      await Promise.all(Array.from({ length: calls }, call))
    }
    async function rows(query) {
      const { rows: found, next } = await request('gate/activity', { limit: 1, ...query })
      return next ? [...found, ...(await rows({ ...query, before: next }))] : found
    }
    const ids = async (query) => (await rows(query)).map(({ id }) => id)

    const asked = await wallet.pay('5', recipient(9), { reason: 'Café Zoë, Łódź 東京都' })
    await fill(1100)
    const plain = await wallet.outcome(await wallet.pay('6'))
    const between = Date.now() + 1
    await fill(1100)
    await wallet.approve(asked.id)
    const { txHash } = await wallet.outcome(asked)

    for (const _time of ['at once', 'from the stored index']) {
      const payments = await rows({ type: 'proposal' })
      t.alike(
        payments.map(({ id, entries }) => [id, ...entries.map(({ proposal }) => proposal.status)]),
        [
          [asked.id, 'pending_approval', 'submitted', 'confirmed'],
          [plain.id, 'submitted', 'confirmed'],
        ],
      )
      const address = recipient(9)
      for (const text of [
        'cafe zoe',
        'CAFÉ',
        'lodz',
        '京都',
        'approved',
        address.slice(0, 9),
        address.slice(2, 12),
      ])
        t.alike(await ids({ text }), [asked.id], text)
      t.alike(await ids({ text: txHash.slice(0, 13) }), [asked.id])
      t.alike(await ids({ text: 'afe' }), [])
      t.alike(await ids({ type: 'proposal', since: between }), [asked.id])
      t.alike(await ids({ type: 'proposal', until: between }), [plain.id, asked.id])
      await wallet.stop()
    }

    const { stdout } = await wallet.cli(['incident', asked.id])
    t.ok(/unvouched_recipient[\s\S]*The owner approved it.*, \d{4}-/.test(stdout))
    t.absent(stdout.includes('no rule stood'))
    t.ok((await wallet.cli(['incident', plain.id])).stdout.includes('no rule stood against it'))

    // An index of other entries, as after a rollback, hides nothing.
    const other = await startWallet(t, { chains: [wallet.chain] })
    const index = join(wallet.home.dir, 'ledger-index')
    t.ok(existsSync(join(index, '2')))
    cpSync(index, join(other.home.dir, 'ledger-index'), { recursive: true })
    await other.pay('7', recipient(9), { reason: 'Elsewhere' })
    t.is((await officeOf(t, other).request('gate/activity', { limit: 5, text: 'elsew' })).rows.length, 1)
  },
)

test(
  'a payment that was approved under release 0.1.0 is explained by the rules that held it',
  SLOW,
  async (t) => {
    const home = emptyHome(t)
    await restore(home, 'test/fixtures/homes/0.1.0.purser-backup', PASSPHRASE)
    const cli = (...args) => purser(['--home', home.dir, ...args])
    const [{ id }] = (await cli('ledger', '--search', 'approved', '--json')).json.entries
    t.alike((await cli('ledger', '--until', '2020-01-01', '--json')).json.entries, [])
    for (const wanted of [id, '8']) {
      const { stdout } = await cli('incident', wanted)
      t.ok(/unvouched_recipient[\s\S]*The owner approved it, \d{4}-/.test(stdout), wanted)
    }
  },
)
