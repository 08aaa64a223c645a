import test from 'brittle'
import { setFeedPrice } from '../sandbox/feeds.js'
import { startMarket } from '../sandbox/protocols.js'
import { policyWith, recipient, startWallet } from '../support/purser.js'
import { cardFor, messageWith, startTelegram } from './relays.js'

test("a phone's limit holds at the price when it is tapped", { timeout: 120_000 }, async (t) => {
  const [phone, chain] = await Promise.all([
    startTelegram(t),
    startMarket(t, 'ethereum', { protocols: ['feeds'] }),
  ])
  await setFeedPrice(chain, 'ETH', 2000)
  const policy = policyWith(['type: max_per_day, symbol: ETH, amount: 1'])
  const wallet = await startWallet(t, { chains: [chain], policy })
  await phone.add(wallet, '--up-to', '50')
  const [large, small] = await Promise.all(
    ['0.024', '0.019'].map((amount, n) => wallet.pay(amount, recipient(8 + n), { symbol: 'ETH' })),
  )
  const [largeCard, smallCard] = await Promise.all([large, small].map((bill) => cardFor(phone, bill)))
  await setFeedPrice(chain, 'ETH', 2600)

  await phone.tap(largeCard.buttons.Approve)
  await messageWith(phone, ['priced again', 'limit of $50'])
  await phone.tap(smallCard.buttons.Approve)
  await messageWith(phone, ['\nConfirmed: ', small.id])
  t.is(await chain.balanceOf(recipient(8), 'ETH'), '0')
  t.is(await chain.balanceOf(recipient(9), 'ETH'), '0.019')
})
