import test from 'brittle'
import { Command } from 'commander'
import { createPublicClient, http } from 'viem'
import { mainnet } from 'viem/chains'
import { agreeAndSend } from '../../app/cli/batch.ts'
import { spend } from '../../app/owner/actions.ts'
import { sweepPlan } from '../../app/owner/sweep/plan.ts'
import { sweep } from '../../app/owner/sweep/sweep.ts'
import { addNames } from '../sandbox/names.js'
import { startChain } from '../support/chain.js'
import { policyWith, recipient, startWallet } from '../support/purser.js'
import { answering, startProxy } from '../support/rpc-proxy.js'

const ETHEREUM = 60
const BASE = 0x8000_0000 + 8453
const STRANGER = recipient(20)

test('recipients as people give them', { timeout: 200_000 }, async (t) => {
  const [ethereum, base] = await Promise.all([startChain(t), startChain(t, 'base')])
  const [setName, first, second] = await Promise.all([
    addNames(ethereum),
    startProxy(t, ethereum),
    startProxy(t, ethereum),
  ])
  const wallet = await startWallet(t, {
    chains: [ethereum, base],
    funds: { USDC: '100', ETH: '1' },
    policy: policyWith(['type: max_per_day, symbol: USDC, amount: 100']),
    config: { chains: { ethereum: { rpc: [first.url, second.url] } } },
  })
  const pay = (amount, to, chain = 'base') => wallet.pay(amount, to, { symbol: 'USDC', chain })
  const causeOf = (promise) => promise.then(JSON.stringify, ({ code, message }) => `${code}: ${message}`)

  await t.test('a prefixed address or a URI pays the contact that it holds', async (t) => {
    const uri = `ethereum:${base.tokens.USDC}@8453/transfer?address=${recipient(0)}&uint256=2e6`
    for (const [amount, to] of [
      ['1', `base:${recipient(0)}`],
      ['2', uri],
    ]) {
      const { status, action } = await wallet.outcome(await pay(amount, to))
      t.alike([status, action.to, action.toName], ['confirmed', recipient(0), 'Payee 0'])
    }
    t.ok((await pay('1', recipient(0))).duplicate, 'the plain address is the same request')
    t.ok(/wrong_chain: .*for ethereum/.test(await causeOf(pay('3', `eth:${recipient(0)}`))))
    t.ok(/invalid_uri: .*asks for 2 USDC/.test(await causeOf(pay('3', uri))))
    t.ok(/invalid_address: .*not an EVM address/.test(await causeOf(pay('3', 'ethereum:Payee 0'))))
  })

  await t.test('trust attaches to the address of an ENS name, and never to the name', async (t) => {
    await setName('shop.eth', { [ETHEREUM]: recipient(1) })
    const viem = createPublicClient({ chain: mainnet, transport: http(ethereum.url) })
    t.is(await viem.getEnsAddress({ name: 'shop.eth' }), recipient(1), 'viem reads the stand-in alike')
    const { status, action } = await wallet.outcome(await pay('4', 'Shop.ETH', 'ethereum'))
    t.alike([status, action.to, action.details.ens], ['confirmed', recipient(1), 'shop.eth'])

    await setName('shop.eth', { [ETHEREUM]: STRANGER })
    const asked = await pay('5', 'shop.eth', 'ethereum')
    t.alike([asked.status, asked.action.toName], ['pending_approval', undefined])
    t.ok(asked.action.summary.includes(STRANGER))

    await setName('shop.eth', { [ETHEREUM]: recipient(21) })
    await wallet.approve(asked.id)
    const { action: approved } = await wallet.outcome(asked)
    t.is(await ethereum.balanceOf(STRANGER, 'USDC'), '5', 'an approval pays the address that was shown')
    t.is(approved.details.ens, 'shop.eth')
  })

  await t.test("the owner's send is refused if the name has changed since it was shown", async (t) => {
    const request = { type: 'payment', amount: '6', symbol: 'USDC', chain: 'ethereum', to: 'shop.eth' }
    const send = (shownTo) => wallet.asOwner((owner) => spend(owner, { ...request, shownTo }))
    t.ok(/not_as_shown/.test(await causeOf(send(STRANGER))))
    t.is((await send(recipient(21))).status, 'submitted')
  })

  await t.test("so are the owner's batch and sweep", async (t) => {
    const daemon = await wallet.daemon()
    const owner = { daemon, signing: wallet.keys.signing }
    await setName('moving.eth', { [ETHEREUM]: recipient(22), [BASE]: recipient(22) })
    const plan = await sweepPlan(daemon, { evm: 'moving.eth' })
    const moveAfterQuote = async (method, params) => {
      const answer = await daemon.wallet(method, params)
      if (method === 'simulateBatch')
        await setName('moving.eth', { [ETHEREUM]: recipient(23), [BASE]: recipient(23) })
      return answer
    }
    const batch = agreeAndSend(new Command(), { ...owner, daemon: { wallet: moveAfterQuote } }, [
      { to: 'moving.eth', amount: '1', symbol: 'USDC', chain: 'ethereum' },
    ])
    t.ok(/not_as_shown/.test(await causeOf(batch)))
    const { results } = await sweep(owner, plan, { sawFees: true })
    t.is(results.filter(({ problem }) => /was shown/.test(problem)).length, 2)
    t.is(await ethereum.balanceOf(recipient(23), 'USDC'), '0')
  })

  await t.test(
    "on another chain its own record comes first, and a contract's address is not assumed",
    async (t) => {
      await setName('two.eth', { [ETHEREUM]: recipient(0), [BASE]: recipient(2) })
      await setName('old.eth', { [ETHEREUM]: recipient(1) }, 'ethereumOnly')
      await setName('safe.eth', { [ETHEREUM]: recipient(22) })
      await ethereum.rpc('anvil_setCode', recipient(22), '0x00')
      t.is((await pay('7', 'two.eth')).action.to, recipient(2))
      t.is((await pay('8', 'ethereum:old.eth@8453')).action.to, recipient(1))
      t.ok(/names a contract on ethereum/.test(await causeOf(pay('9', 'safe.eth'))))
    },
  )

  await t.test('a bad name gets an error that names the cause, and nothing is signed', async (t) => {
    await setName('empty.eth')
    await setName('far.eth', {}, 'offchain')
    const before = await base.rpc('eth_getTransactionCount', wallet.address, 'pending')
    for (const [name, cause] of [
      ['nobody.eth', /unresolved_name: ENS has no address for nobody.eth/],
      ['empty.eth', /unresolved_name: ENS has no address/],
      ['far.eth', /unresolved_name: .*off the chain/],
      ['sh\u043ep.eth', /invalid_name: .*mixture/],
      ['a..eth', /invalid_name: .*empty label/],
    ]) {
      const said = await causeOf(pay('10', name))
      t.ok(cause.test(said), said)
    }
    const [two, zero] = [2, 0].map((n) => recipient(n).slice(2).toLowerCase())
    second.intercept = answering((_call, { id, result }) => ({
      id,
      result: result?.replace?.(two, zero) ?? result,
    }))
    t.ok(/nodes of ethereum disagree/.test(await causeOf(pay('10', 'two.eth'))))
    second.intercept = undefined
    first.intercept = answering((_call, { id, result, ...rest }) =>
      result?.includes?.(two)
        ? { id, error: { code: 3, message: 'execution reverted' } }
        : { id, result, ...rest },
    )
    t.ok(/nodes of ethereum disagree/.test(await causeOf(pay('10', 'two.eth'))), 'nor by denying a record')
    t.is(await base.rpc('eth_getTransactionCount', wallet.address, 'pending'), before)
  })
})
