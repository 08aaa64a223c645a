// A wallet whose only chain is RGB: what refills its budget, and what must not.
import test from 'brittle'
import { DAY } from '../../shared/time.ts'
import { policyFor } from '../support/bitcoin.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, PASSPHRASE, rules } from '../support/purser.js'
import { copyHome } from '../support/rollback.js'
import { startRgbNode, TOKEN } from './node.js'

const LIMITS = ['day', 'month'].map((period) => `type: max_per_${period}, symbol: POINTS, amount: 12`)

test('the budget of a wallet with only RGB', { timeout: 400_000 }, async (t) => {
  const [node, wallet] = await Promise.all([startRgbNode(t), createHome(t)])
  const balance = { settled: 1000, future: 1000, spendable: 1000, offchain_outbound: 0, offchain_inbound: 0 }
  node.assets.push({ asset_id: 'rgb:a', ticker: 'P', name: 'P', precision: 0, issued_supply: 1000, balance })
  await wallet.unlock()
  const cli = (...args) => wallet.cli([...args, '--passphrase-stdin'], { input: `${PASSPHRASE}\n${TOKEN}\n` })
  await cli('rgb', 'connect', node.url, '--bitcoin-network', 'regtest')
  await cli('rgb', 'add', 'points', 'rgb:a')
  await wallet.seal(policyFor(LIMITS, []))

  function transfer(recipient_id) {
    const terms = { recipient_type: 'Blind', assignment: { type: 'Any' }, transport_endpoints: [] }
    const invoice = JSON.stringify({ recipient_id, network: 'Regtest', ...terms })
    return wallet.tool('rgb_transfer', {
      invoice,
      amount: '5',
      symbol: 'POINTS',
      reason: 'A test',
      confidence: 1,
    })
  }
  /** Pays, and says whether the owner was told of transfers that the journal lacks. */
  async function isWarnedAt(recipient) {
    await wallet.unlock()
    const asked = await transfer(recipient)
    await wallet.approve(asked.id)
    await wallet.outcome(asked)
    return rules(asked).includes('unknown_spends')
  }

  await t.test('an older copy of the home is noticed, once', async (t) => {
    const putBack = await copyHome(t, wallet)
    t.absent(await isWarnedAt('utxob:1'))
    await putBack()
    t.alike([await isWarnedAt('utxob:2'), await isWarnedAt('utxob:3')], [true, false])
  })

  await t.test("days and months pass as far as Bitcoin's height bears the clock out", async (t) => {
    await wallet.stop()
    async function spentAfter(days, blocks) {
      setClockOffset(wallet.home, days * DAY)
      node.height = 1 + blocks
      const isolate = await startIsolate(wallet)
      const { limits } = await isolate.wallet('policyStatus', {})
      await isolate.kill()
      return ['day', 'month'].map((period) => limits.find(({ type }) => type === `max_per_${period}`).spent)
    }
    t.alike(await spentAfter(40, 0), ['10', '10'])
    t.alike(await spentAfter(40, 40 * 144), ['0', '0'])
  })
})
