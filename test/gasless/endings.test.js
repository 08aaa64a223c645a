import test from 'brittle'
import { replace, unfreeze } from '../../app/owner/actions.ts'
import { transact } from '../../app/sandbox/operator.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { eventually, recipient } from '../support/purser.js'
import { copyHome, isAskedAsLost } from '../support/rollback.js'
import { answering, refusal, startProxy } from '../support/rpc-proxy.js'
import { bundleOf, handleOps, sentTo, startGaslessChain, startGaslessWallet, swallowing } from './support.js'

/** What a node says that has stayed on an orphaned block, which holds this one bundle. */
const orphanedAt = (block, receipt) =>
  answering(({ method, params }, answer) => {
    const isExecution = ({ topics }) => topics[0] === params[0].topics[0]
    const results = {
      eth_blockNumber: () => block.number,
      eth_getBlockByNumber: () => (['latest', block.number].includes(params[0]) ? block : answer.result),
      eth_getTransactionReceipt: () => (params[0] === receipt.transactionHash ? receipt : null),
      eth_getLogs: () =>
        params[0].topics[1] === null && params[0].address.length === 1
          ? receipt.logs.filter(isExecution)
          : [],
    }
    return results[method] && { ...answer, result: results[method]() }
  })

const lend = (wallet, action) => wallet.propose('propose_yield', { action, amount: '30', protocol: 'aave' })

async function thaw(wallet) {
  const reason = await eventually(async () => (await wallet.status()).frozenReason)
  await wallet.asOwner((owner) => unfreeze(owner, reason))
}

test('an operation ends as the chain has it', { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t, 'base', ['feeds', 'uniswap', 'aave'])
  const { chain, bundler } = world
  const cancel = (wallet, { id }) =>
    wallet.asOwner((owner) => replace(owner, id, 'cancel')).catch((error) => error)

  async function startWith(t, nodes) {
    const config = { chains: { base: { gasless: bundler.url, rpc: nodes.map(({ url }) => url) } } }
    const wallet = await startGaslessWallet(t, world, { config })
    bundler.intercept = swallowing
    const payment = await wallet.pay('41', { to: recipient(1) })
    return { wallet, payment, original: sentTo(bundler).at(-1) }
  }

  await t.test('not by a cancel that only one node has, on an orphaned block', async (t) => {
    const [stale, right] = [await startProxy(t, chain), await startProxy(t, chain)]
    const { wallet, payment, original } = await startWith(t, [stale, right])
    await cancel(wallet, payment)
    await wallet.stop()
    const before = await chain.rpc('evm_snapshot')
    const receipt = await handleOps(chain, sentTo(bundler).at(-1))
    stale.intercept = orphanedAt(await chain.rpc('eth_getBlockByNumber', 'latest', false), receipt)
    await chain.rpc('evm_revert', before)
    await chain.rpc('anvil_mine', 1)
    await handleOps(chain, original)
    await wallet.unlock()
    t.is((await wallet.tool('proposal_status', { id: payment.id, waitSeconds: 2 })).status, 'submitted')
    stale.intercept = undefined
    t.is((await wallet.outcome(payment)).status, 'confirmed')
  })

  /** Mines a cancel that the journal lacks, in a bundle that also holds the bytes of the cancelled call. */
  async function expectLostCancelToFail(t, wallet, proposal) {
    const original = sentTo(bundler).at(-1)
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    await cancel(wallet, proposal)
    await putBack()
    const before = await wallet.holds()
    const bundle = bundleOf(sentTo(bundler).at(-1))
    await transact(chain, { ...bundle, data: bundle.data + bundleOf(original).data.slice(10) })
    await wallet.unlock()
    const { status, feePaid } = await wallet.outcome(proposal)
    t.alike([status, parseAmount(feePaid.amount)], ['failed', before - (await wallet.holds())])
  }

  await t.test('not by a lost cancel whose bundle merely holds its call', async (t) => {
    const { wallet, payment } = await startWith(t, [chain])
    await expectLostCancelToFail(t, wallet, payment)
  })

  await t.test('and a lost deposit is asked about', async (t) => {
    bundler.intercept = undefined
    const wallet = await startGaslessWallet(t, world)
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    const lost = await wallet.outcome(await lend(wallet, 'deposit'))
    await putBack()
    await wallet.unlock()
    await thaw(wallet)
    t.ok(isAskedAsLost(await lend(wallet, 'deposit'), lost))
  })

  await t.test('not by a lost cancel of a withdrawal', async (t) => {
    const wallet = await startGaslessWallet(t, world)
    await wallet.outcome(await lend(wallet, 'deposit'))
    bundler.intercept = swallowing
    await expectLostCancelToFail(t, wallet, await lend(wallet, 'withdraw'))
  })

  await t.test('by a lost speed-up of a swap, with its fee and what came back', async (t) => {
    const wallet = await startGaslessWallet(t, world)
    const swap = await wallet.propose('propose_swap', { toSymbol: 'ETH', amount: '40' })
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    await t.exception(
      wallet.asOwner((owner) => replace(owner, swap.id, 'speed-up')),
      /No node has taken/,
    )
    await putBack()
    await handleOps(chain, sentTo(bundler).at(-1))
    await wallet.unlock()
    const { status, feePaid, received } = await wallet.outcome(swap)
    t.alike([status, feePaid.symbol, received.symbol], ['confirmed', 'USDC', 'ETH'])
  })

  await t.test('and a payment on a nonce that was lent is not failed by a missing receipt', async (t) => {
    const node = await startProxy(t, chain)
    const { wallet } = await startWith(t, [node])
    await chain.fund(wallet.address, { ETH: '1' })
    await chain.rpc('evm_setAutomine', false)
    const { json: undoing } = await wallet.cli(['gasless', 'undo', 'base', '--json', '--passphrase-stdin'])
    await cancel(wallet, undoing)
    await chain.rpc('evm_setAutomine', true)
    await chain.rpc('anvil_mine', 3)
    await wallet.outcome(undoing)
    let ahead = 1
    node.intercept = answering(({ method, params }, answer) => {
      if (method === 'eth_sendRawTransaction') ahead = 0
      if (method === 'eth_getTransactionReceipt') return { ...answer, result: null }
      if (method !== 'eth_getBlockByNumber' || params[0] !== 'latest') return undefined
      const number = `0x${(Number(answer.result.number) + ahead).toString(16)}`
      return { ...answer, result: { ...answer.result, number } }
    })
    const { id } = await wallet.pay('9')
    await chain.rpc('anvil_mine', 5)
    t.is((await wallet.tool('proposal_status', { id, waitSeconds: 3 })).status, 'submitted')
  })

  await t.test('and a payment fails whose nonce the delegation took just before its planning', async (t) => {
    const node = await startProxy(t, chain)
    const { wallet, original } = await startWith(t, [node])
    await chain.fund(wallet.address, { ETH: '1' })
    node.intercept = answering(
      ({ method }, answer) => method === 'eth_getTransactionCount' && { ...answer, result: '0x0' },
    )
    await handleOps(chain, original)
    const payment = await wallet.pay('9')
    node.intercept = undefined
    await chain.rpc('anvil_mine', 5)
    const { status, note } = await wallet.outcome(payment)
    t.alike([status, /delegation took its nonce/.test(note)], ['failed', true])
  })

  await t.test('by an undoing that the journal lacks, so that later ones are signed', async (t) => {
    const { wallet, payment } = await startWith(t, [chain])
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    await chain.fund(wallet.address, { ETH: '1' })
    await wallet.cli(['gasless', 'undo', 'base', '--json', '--passphrase-stdin'])
    await putBack()
    await chain.rpc('anvil_setBalance', wallet.address, '0x0')
    await chain.rpc('anvil_mine', 3)
    bundler.intercept = undefined
    await wallet.unlock()
    const { status, note } = await wallet.outcome(payment)
    t.alike([status, /undid the delegation/.test(note)], ['failed', true])
    await thaw(wallet)
    t.is((await wallet.paid('2')).status, 'confirmed')
  })

  await t.test('by an undoing, also where no node keeps old state', async (t) => {
    const node = await startProxy(t, chain)
    const { wallet, payment } = await startWith(t, [node])
    await chain.fund(wallet.address, { ETH: '1' })
    node.intercept = answering(
      (call) =>
        call.method === 'eth_call' && /^0x/.test(call.params[1]) && refusal(call, 'missing trie node'),
    )
    await wallet.cli(['gasless', 'undo', 'base', '--json', '--passphrase-stdin'])
    t.is((await wallet.outcome(payment)).status, 'failed')
  })
})
