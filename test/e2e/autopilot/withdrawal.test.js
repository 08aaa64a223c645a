import test from 'brittle'
import { MINUTE } from '../../../shared/time.ts'
import { copyBuild } from '../../faults/build.js'
import { launch } from '../../faults/daemon.js'
import { startChain } from '../../support/chain.js'
import { startDht } from '../../support/dht.js'
import { eventually, policyWith, ROOMY, startWallet } from '../../support/purser.js'
import { piloted, strategyWith } from '../../support/strategies.js'

const policy = policyWith([...ROOMY, 'type: max_unvouched_per_day, symbol: USDT, amount: 50'])

test("a strategy's bids and listings end with it", { timeout: 300_000 }, async (t) => {
  const [chain, { bootstrap }] = await Promise.all([startChain(t), startDht(t)])
  const config = { swarm: { enabled: true, bootstrap } }
  const start = async () => piloted(await startWallet(t, { chains: [chain], policy, config }))
  const [peer, wallet] = [await start(), await start()]
  const roomOf = (side, announcementId) => side.tool('swarm_room_state', { announcementId })
  const reaches = (side, id, status) =>
    eventually(async () => (await roomOf(side, id)).status === status, 60_000)
  const onBoard = async (title) =>
    (await peer.tool('swarm_state')).announcements.some((each) => each.title === title)
  wallet.writeDraft('notes.md', 'Notes')

  /** The wallet bids on a new listing of the peer's, and lists something of its own, under the strategy `name`. */
  async function trading(name, ...more) {
    const listing = {
      category: 'seller',
      title: name,
      description: name,
      minPrice: '1',
      maxPrice: '2',
      symbol: 'USDT',
    }
    const { announcementId } = await peer.tool('swarm_announce', listing)
    await wallet.activate(
      name,
      strategyWith(
        `buy: [{ search: ${name}, max_price: 2, min_reputation: 0 }]`,
        `sell: [{ title: Notes of ${name}, file: notes.md, min_price: 1 }]`,
        ...more,
      ),
    )
    await reaches(peer, announcementId, 'negotiating')
    await eventually(() => onBoard(`Notes of ${name}`), 60_000)
    return announcementId
  }
  const unlisted = (name) => eventually(async () => !(await onBoard(`Notes of ${name}`)), 60_000)

  await t.test('when it is deactivated, also in a frozen wallet', async (t) => {
    const announcementId = await trading('first')
    await wallet.cli(['freeze'])
    await wallet.deactivate('first')
    await Promise.all([reaches(peer, announcementId, 'open'), unlisted('first')])
    t.is((await roomOf(wallet, announcementId)).status, 'cancelled')
    await t.exception(peer.tool('swarm_accept_bid', { announcementId }), /no open bid/)
    await wallet.cli(['unfreeze', '--passphrase-stdin'])
  })

  await t.test('when it is replaced, also after the bid was accepted', async (t) => {
    const announcementId = await trading('second')
    await peer.tool('swarm_accept_bid', { announcementId })
    await reaches(wallet, announcementId, 'accepted')
    await wallet.activate('second', strategyWith('buy: [{ search: second, max_price: 0.5 }]'))
    await Promise.all([reaches(peer, announcementId, 'cancelled'), unlisted('second')])
    await wallet.deactivate('second')
    t.pass()
  })

  await t.test(
    'when it expires while the daemon is down, and the seller has accepted and delivered',
    async (t) => {
      const announcementId = await trading(
        'third',
        `expires: ${new Date(Date.now() + 9 * MINUTE).toISOString().slice(0, 16)}Z`,
      )
      await wallet.stop()
      await peer.tool('swarm_accept_bid', { announcementId })
      await peer.tool('swarm_deliver_result', { announcementId, result: 'Goods' })
      const build = copyBuild(t)
      build.setClockOffset(10 * MINUTE)
      const running = launch({ build, home: wallet.home, keys: wallet.keys })
      t.teardown(running.end, { order: -1 })
      await running.ready
      await Promise.all([reaches(peer, announcementId, 'cancelled'), unlisted('third')])
      t.absent((await roomOf(wallet, announcementId)).delivery?.result, 'the goods are not taken')
    },
  )

  t.is(await chain.balanceOf(wallet.address, 'USDT'), '1000')
})
