import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { Interface } from 'ethers'
import { readDraft, readSealed } from '../../../app/home/drafts.ts'
import { act, seal } from '../../../app/owner/actions.ts'
import { addAgent, revokeAgent } from '../../../app/owner/agents.ts'
import { transact } from '../../../app/sandbox/operator.ts'
import { sleep } from '../../../shared/time.ts'
import { startChain } from '../../support/chain.js'
import { configFor, policyWith, ROOMY, recipient, startWallet } from '../../support/purser.js'
import { startProxy } from '../../support/rpc-proxy.js'
import { callTool } from '../../support/sandbox.js'

const MINT = new Interface(['function mint(address, uint256)'])

test('what the owner changes while a request is on its way', { timeout: 200_000 }, async (t) => {
  const node = await startProxy(t, await startChain(t))
  const gold = (address) => ({ chains: { ethereum: { tokens: { GOLD: { address, decimals: 6 } } } } })
  const [first, second] = [recipient(100), recipient(101)]
  const code = await node.rpc('eth_getCode', node.tokens.XAUT, 'latest')
  for (const address of [first, second]) await node.rpc('anvil_setCode', address, code)
  const policy = policyWith([...ROOMY, 'type: max_per_day, symbol: GOLD, amount: 100'])
  const wallet = await startWallet(t, { chains: [node], config: gold(first), policy })
  const payment = { amount: '7', symbol: 'USDT', chain: 'ethereum', to: recipient(1) }

  function redefine(address) {
    writeFileSync(wallet.home.config, JSON.stringify(configFor([node], gold(address))))
    return wallet.seal()
  }

  /** Makes the change while the node holds up the request's plan, and gives the request's error. */
  async function overtake(ask, change) {
    let changing
    node.intercept = async (calls, forward) => {
      if (calls.some(({ method }) => method === 'eth_estimateGas')) changing ??= change()
      await changing
      return forward(calls)
    }
    const result = await ask().catch((error) => error)
    node.intercept = undefined
    return result.message
  }

  await t.test("a revoked token's request is not signed once its name is added again", async (t) => {
    const add = () => wallet.asOwner((owner) => addAgent(wallet.home, owner, 'shopper', false))
    const [{ token }, { url }] = [await add(), await wallet.status()]
    const ask = () =>
      callTool({ url, agentToken: token }, 'propose_payment', { ...payment, reason: 'A bill', confidence: 1 })
    const replaceToken = () => wallet.asOwner((owner) => revokeAgent(wallet.home, owner, 'shopper')).then(add)
    t.ok(/token or its strategy changed/.test(await overtake(ask, replaceToken)))
  })

  await t.test('a retry that waits in line is not paid in the asset that was replaced', async (t) => {
    const pay = () => wallet.pay('5', recipient(2), { symbol: 'GOLD', idempotencyKey: 'gold' })
    const twice = async () => (await Promise.allSettled([pay(), pay()]))[1].reason ?? {}
    t.ok(/policy changed/.test(await overtake(twice, () => sleep(300).then(() => redefine(second)))))
  })

  await t.test('an undone denial takes its key back', async (t) => {
    const invoice = (amount) => wallet.pay(amount, recipient(51), { idempotencyKey: 'invoice' })
    const deny = async ({ id }) => (await wallet.daemon()).wallet('deny', { id })
    const undo = ({ id }) => wallet.asOwner((owner) => act(owner, { type: 'undo-denial', id }))
    const denied = [await deny(await invoice('60')), await deny(await invoice('55'))]
    await undo(denied[0])
    await t.exception(undo(denied[1]), /under the same key/)
    t.is((await invoice('60')).id, denied[0].id)
  })

  await t.test('a retry does not stand beside a denial that is undone meanwhile', async (t) => {
    const invoice = () => wallet.pay('61', recipient(52), { idempotencyKey: 'raced' })
    const { id } = await (await wallet.daemon()).wallet('deny', { id: (await invoice()).id })
    const undo = () => wallet.asOwner((owner) => act(owner, { type: 'undo-denial', id }))
    t.ok(/denial was undone/.test(await overtake(invoice, undo)))
    t.is((await invoice()).id, id)
  })

  await t.test('a seal that cannot be published says so, and still takes effect whole', async (t) => {
    const published = join(wallet.home.dir, 'sealed.json')
    const base = readSealed(wallet.home)
    writeFileSync(wallet.home.config, JSON.stringify(configFor([node], gold(first))))
    const draft = await readDraft(wallet.home)
    rmSync(published)
    mkdirSync(published)
    await t.exception(
      wallet.asOwner((owner) => seal(owner, draft, base)),
      /sealed and binds the wallet/,
    )
    rmSync(published, { recursive: true })
    await transact(node, {
      to: first,
      data: MINT.encodeFunctionData('mint', [wallet.address, 3n * 10n ** 6n]),
    })
    t.is((await wallet.tool('wallet_balance', { chain: 'ethereum', symbol: 'GOLD' })).balance, '3')
    await wallet.unlock()
    await redefine(second)
  })

  await t.test('a denial is not undone once its asset is another', async (t) => {
    await transact(node, { to: second, data: MINT.encodeFunctionData('mint', [wallet.address, 10n ** 9n]) })
    const { id } = await wallet.pay('6', recipient(50), { symbol: 'GOLD' })
    await (await wallet.daemon()).wallet('deny', { id })
    await redefine(first)
    await t.exception(
      wallet.asOwner((owner) => act(owner, { type: 'undo-denial', id })),
      /changed or removed its chain or its asset/,
    )
  })
})
