import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { act, approve, replace, spend } from '../../../app/owner/actions.ts'
import { acknowledging } from '../../../shared/messages/consent.ts'
import { cardFor, messageWith, startTelegram } from '../../phone/relays.js'
import { startChain } from '../../support/chain.js'
import { pairDevice } from '../../support/device.js'
import { mineByHand } from '../../support/mining.js'
import { eventually, policyWith, recipient, startWallet } from '../../support/purser.js'
import { copyHome, reviveOverLostNonce } from '../../support/rollback.js'
import { losingBroadcasts, startProxy } from '../../support/rpc-proxy.js'

const payment = (amount, to, chain) => ({ type: 'payment', amount, symbol: 'USDT', chain, to })

test("the owner's word, where a limit spans two chains", { timeout: 300_000 }, async (t) => {
  const [ethereum, plasma] = [await startChain(t), await startProxy(t, await startChain(t, 'plasma'))]
  const policy = policyWith(['type: max_per_day, symbol: USDT, amount: 30'])
  const wallet = await startWallet(t, { chains: [ethereum, plasma], policy, funds: { USDT: '100' } })
  await ethereum.fund(wallet.address, { ETH: '1' })
  await plasma.fund(wallet.address, { XPL: '1' })
  const there = { chain: 'plasma' }

  await t.test('a twin that the card named does not hide one that it did not', async (t) => {
    await ethereum.rpc('evm_setAutomine', false)
    const stuck = await wallet.pay('7')
    const card = await wallet.pay('7', recipient(0), { reason: 'Again', ...there })
    const own = await wallet.asOwner((owner) =>
      spend(owner, payment('7', recipient(0), 'plasma'), { acknowledged: ['duplicate_window'] }),
    )
    t.is((await wallet.outcome(own)).status, 'confirmed')
    await wallet.asOwner((owner) => replace(owner, stuck.id, 'cancel'))
    await ethereum.rpc('evm_setAutomine', true)
    await ethereum.rpc('anvil_mine', 2)
    t.is((await wallet.outcome(stuck)).status, 'failed')
    await t.exception(wallet.approve(card.id), new RegExp(`proposed as ${own.id}.*still waits`))
    const daemon = await wallet.daemon()
    await t.exception(daemon.wallet('withdraw', { id: own.id, agent: 'owner' }), /No agent is named/)
    await daemon.wallet('deny', { id: card.id })
  })

  await t.test("the owner's preview is paid once, and for no more than it showed", async (t) => {
    const daemon = await wallet.daemon()
    const payments = ['2', '2', '3'].map((amount) => payment(amount, recipient(5), 'ethereum'))
    const quotes = (await daemon.wallet('simulateBatch', { payments })).payments
    const word = {
      type: 'spend-batch',
      payments,
      ...acknowledging(quotes.flatMap((each) => each.violations)),
    }
    const send = async (idempotencyKey) =>
      (await wallet.asOwner((owner) => act(owner, { ...word, idempotencyKey }))).proposal
    const first = await wallet.outcome(await send('preview'))
    t.is((await send('preview')).id, first.id)
    t.is((await send('another window')).status, 'rejected')
    t.is(await ethereum.balanceOf(recipient(5), 'USDT'), '7')

    const request = payment('all', recipient(6), 'plasma')
    const { action: quoted } = await daemon.wallet('simulate', { agent: 'owner', request })
    await plasma.fund(wallet.address, { USDT: '5000' })
    await t.exception(
      wallet.asOwner((owner) => spend(owner, request, { quoted })),
      /other than was shown/,
    )
  })

  const [device, phone] = [await pairDevice(wallet), await startTelegram(t)]
  await phone.add(wallet)
  const card = await wallet.pay('8', recipient(9))
  const [shown] = await wallet.approvals()
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  await device.revoke()
  t.is((await wallet.outcome(await wallet.pay('29', recipient(0), there))).status, 'confirmed')

  await t.test('an approval while locked finds a rollback on the other chain', async (t) => {
    await putBack()
    await t.exception(
      wallet.asOwner((owner) => approve(owner, shown)),
      /lapsed/,
    )
  })

  await t.test('a device that was revoked before the rollback spends nothing', async (t) => {
    await putBack()
    mkdirSync(join(wallet.home.dir, 'frozen', 'in the way'), { recursive: true })
    mkdirSync(join(wallet.home.dir, 'frozen.new'))
    await t.exception(
      device.act((owner) => spend(owner, payment('9', recipient(9), 'ethereum'))),
      /revoked or suspended/,
    )
  })

  await t.test('an approval asks again while the other chain is not compared', async (t) => {
    await putBack()
    plasma.intercept = () => 503
    await wallet.unlock()
    await t.exception(wallet.approve(card.id), /not been compared with plasma.*still waits/)
    await t.exception(
      device.act((owner) => spend(owner, payment('9', recipient(9), 'ethereum'))),
      /not yet compared with plasma/,
      'and a device waits',
    )
    await phone.tap((await cardFor(phone, await wallet.pay('6', recipient(9)))).buttons.Approve)
    t.ok(await messageWith(phone, ['not yet compared with plasma']), 'as does a phone')
  })
  t.is(Number(await ethereum.balanceOf(recipient(9), 'USDT')), 0)
})

test('a card that is in the pool on the nonce of a lost transaction is not paid again', {
  timeout: 120_000,
}, async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  const card = await wallet.pay('7', recipient(9))
  const shown = await reviveOverLostNonce(wallet, {
    proxy: node,
    losing: losingBroadcasts,
    pay: () => wallet.pay('1'),
    async approveCard() {
      await node.rpc('evm_setAutomine', false)
      await wallet.approve(card.id)
    },
  })
  await t.exception(
    wallet.asOwner((owner) => approve(owner, shown)),
    /do not yet show what became of an earlier payment/,
  )
  await node.rpc('anvil_mine', 2)
  t.is(await node.balanceOf(recipient(9), 'USDT'), '7')
})

test('no fee is raised on the word of a revoked device', { timeout: 120_000 }, async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  const { signedFor } = mineByHand(node)
  const device = await pairDevice(wallet)
  const { id } = await wallet.pay('9')
  await device.act((owner) => replace(owner, id, 'cancel', { maxFee: '1' }))
  await device.revoke()
  const note = await eventually(async () => {
    await node.rpc('anvil_setNextBlockBaseFeePerGas', `0x${(5000n * 10n ** 9n).toString(16)}`)
    await node.rpc('evm_mine')
    const { stage, note } = await wallet.tool('proposal_status', { id })
    return stage === 'stuck' && note
  })
  t.ok(/no longer speaks for the owner/.test(note))
  t.is(signedFor(0).length, 2)
})
