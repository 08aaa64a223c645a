import test from 'brittle'
import { replace } from '../../app/owner/actions.ts'
import { startChain } from '../support/chain.js'
import { offerOn, startBuyer, startSeller } from './support.js'

test('the owner can cancel an approved fetch until it is signed, and no later', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { allowance: 0 })
  const cancel = ({ id }) => wallet.asOwner((owner) => replace(owner, id, 'cancel'))
  const url = seller.sell('/report', [offerOn(chain)])
  const approved = async () => (await wallet.approve((await wallet.fetch(url)).payment.id)).proposal

  t.is((await cancel(await approved())).status, 'failed')
  t.is((await wallet.limit('max_per_day')).spent, '0')

  const second = await approved()
  t.is((await wallet.fetch(url)).paid, true)
  await t.exception(cancel(second), /out of the wallet's hands once it is signed/)
  t.is((await wallet.limit('max_per_day')).spent, '0.01')
})
