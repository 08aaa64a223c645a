import test from 'brittle'
import { approve, replace, spend, unfreeze } from '../../app/owner/actions.ts'
import { pairDevice } from '../support/device.js'
import { policyWith, recipient, rules } from '../support/purser.js'
import { copyHome, isAskedAsLost, reviveOverLostNonce } from '../support/rollback.js'
import { startGaslessChain, startGaslessWallet, swallowing } from './support.js'

async function cancelUndoing(wallet, chain) {
  await chain.fund(wallet.address, { ETH: '1' })
  await chain.rpc('evm_setAutomine', false)
  const { json: undoing } = await wallet.cli(['gasless', 'undo', 'base', '--json', '--passphrase-stdin'])
  await wallet.asOwner((owner) => replace(owner, undoing.id, 'cancel'))
  await chain.rpc('evm_setAutomine', true)
  await chain.rpc('anvil_mine', 3)
  return wallet.outcome(undoing)
}

/** Pays once, and puts back a copy of the home from before that payment. */
async function expectRollbackToFreeze(t, wallet, reason) {
  const putBack = await copyHome(t, wallet)
  t.absent((await wallet.unlock()).frozen)
  const lost = await wallet.paid('2')
  t.is(lost.status, 'confirmed')
  await putBack()
  await wallet.unlock()
  t.is((await wallet.pay('3')).status, 'rejected')
  const { frozenReason } = await wallet.status()
  t.ok(reason.test(frozenReason))
  await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
  t.ok(isAskedAsLost(await wallet.pay('2'), lost))
}

test('an undoing that was cancelled hides no operation', { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t)
  const { chain } = world
  const wallet = await startGaslessWallet(t, world)
  t.is((await wallet.paid('1')).status, 'confirmed')

  t.alike([(await cancelUndoing(wallet, chain)).status, await wallet.isDelegated()], ['failed', true])
  await chain.rpc('anvil_setBalance', wallet.address, '0x0')
  await wallet.cli(['gasless', 'on', 'base', '--url', world.bundler.url, '--passphrase-stdin'])

  await expectRollbackToFreeze(t, wallet, /through a bundler, and the journal lacks 1/)
})

test('an undoing that was cancelled hides no transaction', { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t)
  const wallet = await startGaslessWallet(t, world)
  // The account is never delegated, so its code is as the undoing would have left it.
  world.bundler.intercept = swallowing
  t.is((await wallet.pay('1')).status, 'submitted')
  world.bundler.intercept = () => 503
  t.is((await cancelUndoing(wallet, world.chain)).status, 'failed')

  await expectRollbackToFreeze(t, wallet, /2 transactions, and the journal lacks 1/)
})

test('a card that the bundler has paid is not paid again by a transaction', {
  timeout: 200_000,
}, async (t) => {
  const world = await startGaslessChain(t)
  const { chain } = world
  const wallet = await startGaslessWallet(t, world)
  t.is((await wallet.paid('1')).status, 'confirmed')
  const stranger = recipient(9)
  const card = await wallet.pay('7', { to: stranger })
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  await wallet.approve(card.id)
  t.is((await wallet.outcome(card)).status, 'confirmed')
  await putBack()
  await chain.fund(wallet.address, { ETH: '1' })

  // An unlock for the owner alone follows no chain, so the approval itself must compare.
  await wallet.asOwner(async (owner) => {
    // The first answer at most has the card shown again, for its fee in another asset.
    for (let answers = 0; answers < 2; answers++)
      for (const shown of (await owner.daemon.wallet('approvals', {})).approvals)
        await approve(owner, shown).catch(() => {})
  })
  t.is(Number(await chain.balanceOf(stranger, 'USDC')), 7)
  await wallet.unlock()
  t.ok(/through a bundler, and the journal lacks 1/.test((await wallet.status()).frozenReason))
})

test('operations that the bundler has not sent', { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t)
  const { chain, bundler } = world
  const wallet = await startGaslessWallet(t, world)

  await t.test('none is signed that a new policy would ask about, or for a revoked device', async (t) => {
    bundler.intercept = swallowing
    const first = await wallet.pay('1')
    const queued = await wallet.pay('50', { to: recipient(2) })
    const payments = ['57', '58'].map((amount) => ({
      to: recipient(0),
      amount,
      symbol: 'USDC',
      chain: 'base',
    }))
    await chain.fund(wallet.address, { USDC: '500' })
    const batch = await wallet.tool('propose_batch', { payments, reason: 'Payroll', confidence: 1 })
    const device = await pairDevice(wallet)
    const request = { type: 'payment', amount: '6', symbol: 'USDC', chain: 'base', to: recipient(2) }
    const byDevice = await device.act((owner) => spend(owner, request))
    await device.revoke()
    await wallet.seal(
      policyWith(
        ['type: max_per_day, symbol: USDC, amount: 1000', 'type: ask_above, symbol: USDC, amount: 100'],
        { trusted: 1 },
      ),
    )
    bundler.intercept = undefined
    t.is((await wallet.outcome(first)).status, 'confirmed')
    t.alike(rules(await wallet.outcome(queued)), ['unvouched_recipient'])
    t.alike(rules(await wallet.outcome(byDevice)), ['not_owner'])
    t.alike(rules(await wallet.outcome(batch)), ['batch_total'])
    t.is(Number(await chain.balanceOf(recipient(2), 'USDC')), 0)
  })

  let replaced
  await t.test('a card that took the number of a lost one is not paid again', async (t) => {
    const card = await wallet.pay('7', { to: recipient(9) })
    const shown = await reviveOverLostNonce(wallet, {
      proxy: bundler,
      losing: swallowing,
      async pay() {
        replaced = await wallet.pay('2')
        t.is(replaced.status, 'submitted')
      },
      async approveCard() {
        await wallet.approve(card.id)
        t.is((await wallet.outcome(card)).status, 'confirmed')
      },
    })
    await t.exception(
      wallet.asOwner((owner) => approve(owner, shown)),
      /lapsed/,
    )
  })

  await t.test('one whose later signature the journal lacks is confirmed by its call', async (t) => {
    await wallet.unlock()
    t.is((await wallet.outcome(replaced)).status, 'failed')
    await wallet.asOwner(async (owner) => unfreeze(owner, (await wallet.status()).frozenReason))
    bundler.intercept = swallowing
    const stalled = await wallet.pay('3')
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    await t.exception(
      wallet.asOwner((owner) => replace(owner, stalled.id, 'speed-up')),
      /No node has taken/,
    )
    bundler.intercept = undefined
    await wallet.outcome(stalled)
    await putBack()
    await wallet.unlock()
    const { status, note } = await wallet.outcome(stalled)
    t.alike([status, /took its place, and did the same/.test(note)], ['confirmed', true])
  })
})
