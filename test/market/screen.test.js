import test from 'brittle'
import { accessibilityFaults, openApp, press, sees, signIn } from '../support/page.js'
import { eventually } from '../support/purser.js'
import { startTrader, startWorld } from './support.js'

test('the owner buys and sells on the Market screen', { timeout: 240_000 }, async (t) => {
  const world = await startWorld(t)
  const [owner, peer] = await Promise.all([startTrader(t, world), startTrader(t, world)])
  const theirs = await peer.post({ title: 'Gold <b>report</b>', tags: ['metals'] })
  await peer.post({ title: 'Weather for Lisbon', category: 'buyer' })
  const page = await openApp(t, owner.home, 'market')
  const dialog = (name) => page.getByRole('dialog', { name, exact: true })

  await sees(page, 'Weather for Lisbon')
  await page.getByLabel('Search the board').fill('metals')
  await page.getByText('Weather for Lisbon').waitFor({ state: 'detached' })
  await sees(page, 'Gold <b>report</b>')
  await press(page, 'Bid')
  await dialog('Bid').getByLabel('Your price in USDT').fill('30')
  await press(dialog('Bid'), 'Place bid')
  await signIn(page)
  await sees(dialog('Bid'), 'Nothing was sent')
  await dialog('Bid').getByLabel('Your price in USDT').fill('2.5')
  await press(dialog('Bid'), 'Place bid')
  await peer.reaches(theirs, 'negotiating')

  const room = dialog('Room')
  await press(page.getByRole('region', { name: 'Board' }), 'Open')
  await sees(room, 'Good notes')
  await press(room, 'Raise the bid')
  await dialog('Raise the bid').getByLabel('Your price in USDT').fill('3')
  await press(dialog('Raise the bid'), 'Send')
  await peer.reaches(theirs, ({ price }) => price === '3')
  await press(room, 'Withdraw the bid')
  await sees(dialog('Withdraw the bid?'), 'not be able to bid on this listing again')
  await press(dialog('Withdraw the bid?'), 'Keep it')

  await peer.counter(theirs, { price: '3.5', reason: 'It took a week' })
  await sees(room, 'It took a week')
  t.is(await room.getByRole('listitem').locator('strong').innerText(), '3.5 USDT')
  await press(room, 'Accept 3.5 USDT')
  await press(room, 'Pay 3.5 USDT early')
  await sees(dialog('Pay before delivery?'), 'Nothing has been delivered')
  t.is(await room.locator('button.primary').count(), 0)
  await press(dialog('Pay before delivery?'), 'Cancel')
  await press(room, 'Close')
  await press(page, 'Turn off')
  await sees(dialog('Turn the marketplace off?'), 'Gold <b>report</b>')
  await press(dialog('Turn the marketplace off?'), 'Keep it on')
  t.absent((await owner.room(theirs)).payment)

  await peer.deliver(theirs)
  await sees(page.getByRole('region', { name: 'Earnings and costs' }), '3.5 USDT')
  const { id } = (await owner.room(theirs)).payment
  const { stdout } = await owner.cli(['incident', id])
  t.ok(/The listing.*\n.*Gold <b>report/.test(stdout) && !stdout.includes(theirs), 'a deal names its listing')
  t.absent((await owner.outcome({ id })).reason, "an agent gets a peer's words only where they are traced")

  await page.getByLabel('Search the board').fill('')
  await press(page, 'Post a listing')
  const fields = {
    Title: 'A map',
    Description: 'Of the coast',
    'Lowest price': '1',
    'Highest price': '9',
    Tags: 'maps, sea',
  }
  for (const [label, value] of Object.entries(fields))
    await dialog('Post a listing').getByLabel(label).fill(value)
  await page.getByLabel('Lowest price').fill('10')
  await press(dialog('Post a listing'), 'Post')
  await sees(dialog('Post a listing'), '"Lowest price" is above "Highest price"')
  await page.getByLabel('Lowest price').fill('1')
  await press(dialog('Post a listing'), 'Post')
  const { announcementId: own } = await eventually(
    async () => (await peer.tool('swarm_state', { tag: 'sea' })).announcements[0],
  )
  await peer.bid(own, '4', '<i>Please</i>')
  await sees(page, 'A bid of 4 USDT waits for you')
  t.alike(await accessibilityFaults(page), [])
  await press(page.getByRole('region', { name: 'Board' }), 'Open')
  await sees(dialog('Room'), '<i>Please</i>')
  await press(dialog('Room'), 'Accept 4 USDT')
  await press(dialog('Room'), 'Deliver')
  await dialog('Deliver').getByLabel('Content').fill('X marks the spot')
  await press(dialog('Deliver'), 'Send')
  await sees(dialog('Room'), 'Delivered, and 4 USDT paid')
  t.is((await peer.room(own)).delivery.result, 'X marks the spot')
  t.alike(await accessibilityFaults(page), [])

  await press(dialog('Room'), 'Close')
  await press(page, 'Turn off')
  await sees(page, 'Any deals from before are kept')
  await press(page, 'Turn it on')
  await sees(page.getByRole('region', { name: 'Your listings and deals' }), 'Gold <b>report</b>')
  t.alike(page.faults, [])
})
