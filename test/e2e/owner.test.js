import { readFileSync, rmSync } from 'node:fs'
import test from 'brittle'
import { Wallet } from 'ethers'
import { spend, unfreeze } from '../../app/owner/actions.ts'
import { freeze } from '../../app/owner/freeze.ts'
import { newKeys, ownerKeys } from '../../app/owner/keys.ts'
import { unlock } from '../../app/owner/unlock.ts'
import {
  changePassphrase,
  createWallet,
  exportPhrase,
  initHome,
  recoverWallet,
} from '../../app/owner/vault.ts'
import { startChain } from '../support/chain.js'
import {
  createHome,
  eventually,
  PASSPHRASE,
  policyWith,
  ROOMY,
  recipient,
  rules,
  startWallet,
  TEN_A_DAY,
} from '../support/purser.js'

const STRANGER = recipient(99)
const send = (wallet, amount, symbol, maxFee) =>
  wallet.asOwner((owner) =>
    spend(owner, { type: 'payment', amount, symbol, chain: 'ethereum', to: STRANGER }, { maxFee }),
  )

test('an unvouched recipient is asked about, once, and the approval outlasts a restart', async (t) => {
  const wallet = await startWallet(t)
  const proposal = await wallet.pay('5', STRANGER)
  t.is(proposal.status, 'pending_approval')
  await wallet.unlock()
  t.is((await wallet.pay('5', STRANGER)).id, proposal.id)
  t.is((await wallet.approvals()).length, 1)
  const answers = await Promise.allSettled([wallet.approve(proposal.id), wallet.approve(proposal.id)])
  t.is(answers.filter(({ status }) => status === 'fulfilled').length, 1)
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(await wallet.chain.balanceOf(STRANGER, 'USDT'), '5')
  t.is((await wallet.pay('6', STRANGER)).status, 'pending_approval', 'an earlier payment vouches for nobody')
})

test('an approval never lifts a limit', async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(TEN_A_DAY) })
  const waiting = await wallet.pay('6', STRANGER)
  await wallet.pay('7')
  t.alike(rules((await wallet.approve(waiting.id)).proposal), ['max_per_day'])
  t.is(await wallet.chain.balanceOf(STRANGER, 'USDT'), '0')
})

test('a denied request does not come back', async (t) => {
  const wallet = await startWallet(t)
  const { id } = await wallet.pay('5', STRANGER)
  await (await wallet.daemon()).call('purser/deny', { id })
  await wallet.unlock()
  t.is(rules(await wallet.pay('5.0', STRANGER.toLowerCase()))[0], 'denied')
  t.alike(await wallet.approvals(), [])
})

test('a lookalike of a listed recipient is blocked, and a flood of asks is cut off', async (t) => {
  const wallet = await startWallet(t)
  const listed = recipient(0).toLowerCase()
  const lookalike = `${listed.slice(0, 6)}${'7'.repeat(30)}${listed.slice(-6)}`
  t.is((await wallet.pay('1', lookalike)).status, 'rejected')

  const flood = await Promise.all(Array.from({ length: 110 }, (_, n) => wallet.pay('1', recipient(100 + n))))
  t.is((await wallet.approvals()).length, 100)
  t.is(flood.filter((proposal) => rules(proposal).includes('too_many_approvals')).length, 10)
  t.is((await wallet.pay('1')).status, 'submitted')
})

test('a locked wallet signs nothing and gives no address, and a timed unlock ends', async (t) => {
  const wallet = await startWallet(t)
  const proposal = await wallet.outcome(await wallet.pay('1'))
  const { pids } = await wallet.status()
  await (await wallet.daemon()).wallet('lock', {})
  t.exception(() => process.kill(pids.wallet, 0), /ESRCH/, 'the process that held the keys is gone')
  await t.exception(wallet.pay('2'), /locked/)
  await t.exception(wallet.tool('wallet_address', { chain: 'ethereum' }), /locked/)
  t.is((await wallet.outcome(proposal)).status, 'confirmed', 'the record can still be read')

  t.ok((await wallet.unlock({ seconds: 5 })).locksAt)
  await eventually(async () => (await wallet.status()).locked)
  await t.exception(wallet.pay('2'), /locked/)
})

test('a proposal that meets the wallet as it locks is told so, and not that its outcome is unknown', async (t) => {
  const wallet = await startWallet(t)
  const daemon = await wallet.daemon()
  let done = false
  const locking = daemon.wallet('lock', {}).then(() => (done = true))
  await eventually(async () => (await wallet.status()).locked)
  const codes = new Set()
  do codes.add(await wallet.pay('1').catch(({ code }) => code))
  while (!done)
  await locking
  t.alike([...codes], ['locked'])
})

test('the records can be read all through a lock', async (t) => {
  const daemon = await (await startWallet(t)).daemon()
  const read = () => daemon.wallet('sealed', {}).then(({ sealed }) => sealed.version)
  const [, ...versions] = await Promise.all([daemon.wallet('lock', {}), read(), read()])
  t.alike(versions, [1, 1])
})

test('an isolate that dies comes back locked', async (t) => {
  const wallet = await startWallet(t)
  const { pids } = await wallet.status()
  process.kill(pids.wallet, 'SIGKILL')
  const after = await eventually(() =>
    wallet.status().then((status) => status.pids.wallet !== pids.wallet && status),
  )
  t.is(after.locked, true)
  t.is(after.pids.daemon, pids.daemon)
})

test('max_per_session starts afresh at unlock, and the day does not', async (t) => {
  const wallet = await startWallet(t, {
    policy: policyWith([...TEN_A_DAY, 'type: max_per_session, symbol: USDT, amount: 5']),
  })
  await wallet.pay('4')
  t.alike(rules(await wallet.pay('3')), ['max_per_session'])
  await wallet.unlock()
  t.is((await wallet.pay('3')).status, 'submitted')
  t.is((await wallet.limit('max_per_day')).spent, '7')
})

test('a freeze outlasts restarts and the loss of its file, and only the owner spends under it', async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(TEN_A_DAY) })
  await wallet.stop()
  await freeze(wallet.home)
  const { frozenReason } = await wallet.unlock()
  rmSync(wallet.home.frozen)
  await wallet.unlock()
  t.alike(rules(await wallet.pay('1')), ['frozen'])

  t.is((await wallet.outcome(await send(wallet, '500', 'USDT'))).status, 'confirmed')
  t.is((await wallet.limit('max_per_day')).spent, '0')
  await t.exception(
    wallet.asOwner((owner) => unfreeze(owner, 'Another reason')),
    /more to the freeze/,
  )
  await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
  t.is((await wallet.pay('1')).status, 'submitted')
})

test('the owner can send all of a token and of the gas coin, at no more than the agreed fee', async (t) => {
  const wallet = await startWallet(t)
  t.alike(rules(await send(wallet, 'all', 'USDT', '0.000000000001')), ['max_fee'])
  for (const symbol of ['USDT', 'ETH']) await wallet.outcome(await send(wallet, 'all', symbol))
  t.is(await wallet.chain.balanceOf(STRANGER, 'USDT'), '1000')
  t.ok(Number(await wallet.chain.balanceOf(wallet.address, 'ETH')) < 0.00001)
})

test("the owner's action on a locked wallet lets no agent in, and leaves it locked", async (t) => {
  const wallet = await startWallet(t)
  await (await wallet.daemon()).wallet('lock', {})
  await wallet.asOwner(() => t.exception(wallet.pay('1'), /locked/))
  t.is(await wallet.seal(policyWith(TEN_A_DAY)), 2)
  t.is((await wallet.status()).locked, true)
})

test('the phrase sets a new passphrase and keeps everything else', async (t) => {
  const wallet = await startWallet(t)
  const { home } = wallet
  await wallet.outcome(await wallet.pay('5'))
  t.is(await exportPhrase(home, wallet.keys), wallet.phrase)
  t.is(Wallet.fromPhrase(wallet.phrase).address, wallet.address, 'the phrase opens in other wallets')

  const keys = await newKeys('a passphrase after recovery')
  await t.exception(recoverWallet(home, Wallet.createRandom().mnemonic.phrase, keys), /not this wallet's/)
  await recoverWallet(home, wallet.phrase, keys)
  t.is((await wallet.status()).locked, true)
  await t.exception(ownerKeys(home, PASSPHRASE), /passphrase is wrong/)
  await t.exception(unlock(home, wallet.keys), /passphrase is wrong/)
  await changePassphrase(home, keys, wallet.keys)
  t.is((await wallet.unlock()).address, wallet.address)
  t.is((await wallet.limit('max_per_day')).spent, '5')
})

test('an imported wallet starts from its history, and a wallet is never overwritten', async (t) => {
  const chain = await startChain(t)
  const first = await startWallet(t, { chains: [chain] })
  await first.outcome(await first.pay('5'))
  await first.stop()

  const second = await createHome(t, { chains: [chain], policy: policyWith(ROOMY), phrase: first.phrase })
  t.is((await second.unlock()).frozen, false)
  t.is((await second.outcome(await second.pay('6'))).status, 'confirmed')

  const vault = readFileSync(second.home.vault, 'utf8')
  await t.exception(initHome(second.home, second.keys), /never overwritten/)
  await t.exception(createWallet(second.home, second.keys), /has a wallet already/)
  t.is(readFileSync(second.home.vault, 'utf8'), vault)
})

test('a home without a wallet keeps its policy when it gets one', async (t) => {
  const home = await createHome(t, { chains: [await startChain(t)], wallet: false })
  t.is(await home.seal(policyWith(ROOMY)), 2)
  await home.unlock()
  await t.exception(home.pay('1'), /no wallet/)
  const { phrase } = await createWallet(home.home, home.keys)
  const { address, policyVersion } = await home.unlock()
  t.is(address, Wallet.fromPhrase(phrase).address)
  t.is(policyVersion, 2)
})

test("a sandbox's wallet refuses a node beyond loopback", async (t) => {
  const config = { chains: { ethereum: { rpc: ['https://node.invalid'] } } }
  await t.exception(createHome(t, { config, sandbox: true }), /only nodes on this machine/)
})
