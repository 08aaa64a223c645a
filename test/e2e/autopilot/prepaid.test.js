import test from 'brittle'
import { startChain } from '../../support/chain.js'
import { startDht } from '../../support/dht.js'
import { eventually, policyWith, ROOMY, startWallet } from '../../support/purser.js'
import { piloted, strategyWith } from '../../support/strategies.js'

const policy = policyWith([...ROOMY, 'type: max_unvouched_per_day, symbol: USDT, amount: 50'])

test('a strategy is paid before it delivers', { timeout: 300_000 }, async (t) => {
  const [chain, { bootstrap }] = await Promise.all([startChain(t), startDht(t)])
  const config = { swarm: { enabled: true, bootstrap } }
  const start = async () => piloted(await startWallet(t, { chains: [chain], policy, config }))
  const [seller, buyer] = [await start(), await start()]
  const roomOf = (announcementId) => buyer.tool('swarm_room_state', { announcementId })
  const reaches = (id, status) => eventually(async () => (await roomOf(id)).status === status, 60_000)
  const earned = async () => (await chain.balanceOf(seller.address, 'USDT')) - 1000

  const seen = new Set()
  async function bid() {
    const isNew = ({ announcementId }) => !seen.has(announcementId)
    const listing = await eventually(
      async () => (await buyer.tool('swarm_state')).announcements.find(isNew),
      60_000,
    )
    const { announcementId } = listing
    seen.add(announcementId)
    await buyer.tool('swarm_bid', { announcementId, price: '2', symbol: 'USDT', reason: 'Mine' })
    return listing
  }
  const sell = (more = '') =>
    seller.activate('shop', strategyWith(`sell: [{ title: Notes, file: notes.md, min_price: 2${more} }]`))
  seller.writeDraft('notes.md', 'Signed notes')
  await sell()

  await t.test('a buyer who does not pay gets nothing, and uses up no copy', async (t) => {
    const { announcementId, prepaid } = await bid()
    await reaches(announcementId, 'accepted')
    await seller.passes(3)
    const { status, note, delivery, payment } = await roomOf(announcementId)
    t.alike(
      [prepaid, status, note, delivery, payment],
      [true, 'accepted', 'Agreed at 2 USDT. Waiting for you to pay.', undefined, undefined],
    )
    await buyer.tool('swarm_cancel_room', { announcementId })
  })

  await t.test('who pays gets the signed file, though it and its strategy are gone by then', async (t) => {
    const { announcementId } = await bid()
    await reaches(announcementId, 'accepted')
    seller.writeDraft('notes.md', 'Something private')
    await chain.rpc('evm_setAutomine', false)
    t.is((await buyer.tool('swarm_submit_payment', { announcementId })).status, 'submitted')
    await seller.deactivate('shop')
    await reaches(announcementId, 'cancelled')
    await seller.stop()
    await chain.rpc('evm_setAutomine', true)
    await chain.rpc('evm_mine')
    await seller.unlock()
    await reaches(announcementId, 'settled')
    t.alike([(await roomOf(announcementId)).delivery.result, await earned()], ['Signed notes', 2])
  })

  await t.test('with "prepaid: false" it delivers first, and the buyer then pays by itself', async (t) => {
    await sell(', prepaid: false')
    const { announcementId, prepaid } = await bid()
    await reaches(announcementId, 'settled')
    t.alike([prepaid, await earned()], [undefined, 4])
  })
})
