import test from 'brittle'
import { ENTRY_POINT } from '../../shared/families/evm/gasless.ts'
import { eventually, recipient } from '../support/purser.js'
import { answering, startProxy } from '../support/rpc-proxy.js'
import { handleOps, sentTo, startGaslessChain, startGaslessWallet, swallowing } from './support.js'

const isPastCount = ({ method, params }) =>
  method === 'eth_call' && params[0].to.toLowerCase() === ENTRY_POINT.toLowerCase() && /^0x/.test(params[1])

test('what has moved is not left as failed', { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t)
  const { chain, bundler } = world

  await t.test('a reorg mines the payment whose nonce a delegation had taken', async (t) => {
    const wallet = await startGaslessWallet(t, world)
    bundler.intercept = swallowing
    await wallet.pay('1.3')
    await chain.fund(wallet.address, { ETH: '1' })
    await chain.rpc('evm_setAutomine', false)
    const plain = await wallet.pay('40')
    const raw = await chain.rpc('eth_getRawTransactionByHash', plain.txHash)
    await wallet.stop()
    await chain.rpc('anvil_dropAllTransactions')
    await chain.rpc('evm_setAutomine', true)
    const before = await chain.rpc('evm_snapshot')
    await handleOps(chain, sentTo(bundler)[0])
    await wallet.unlock()
    t.is((await wallet.outcome(plain)).status, 'failed')
    await wallet.stop()
    await chain.rpc('evm_revert', before)
    await chain.rpc('eth_sendRawTransaction', raw)
    await chain.rpc('anvil_mine', 5)
    await wallet.unlock()
    await eventually(async () => (await wallet.now(plain)).status === 'confirmed')
    await wallet.stop()
  })

  await t.test('one wrong node of two does not void an operation that was executed', async (t) => {
    const [wrong, right] = [await startProxy(t, chain), await startProxy(t, chain)]
    const config = { chains: { base: { gasless: bundler.url, rpc: [wrong.url, right.url] } } }
    const wallet = await startGaslessWallet(t, world, { config })
    const sent = await wallet.pay('41', { to: recipient(1) })
    const kept = sentTo(bundler).at(-1)
    bundler.intercept = () => 503
    const stale = (call) =>
      isPastCount(call)
        ? { ...call, params: [call.params[0], `0x${(call.params[1] - 1).toString(16)}`] }
        : call
    const withoutLogs = answering(
      (call, answer) => call.method === 'eth_getLogs' && { ...answer, result: [] },
    )
    wrong.intercept = (calls, forward) => withoutLogs(calls.map(stale), forward)
    await handleOps(chain, kept)
    await chain.fund(wallet.address, { ETH: '1' })
    await wallet.cli(['gasless', 'undo', 'base', '--json', '--passphrase-stdin'])
    await eventually(() => right.requests.flat().filter(isPastCount).length >= 2)
    t.is((await wallet.now(sent)).status, 'submitted')
    wrong.intercept = undefined
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })
})

test('no operation is signed or left valid unseen', { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t)
  const { chain, bundler } = world
  const node = await startProxy(t, chain)
  const config = { chains: { base: { gasless: bundler.url, rpc: [node.url] } } }
  const wallet = await startGaslessWallet(t, world, { config })
  await wallet.paid('1')
  bundler.intercept = swallowing
  const before = await chain.rpc('evm_snapshot')
  const first = await wallet.pay('5')
  const kept = sentTo(bundler).at(-1)
  const queued = await wallet.pay('6')
  const next = () => sentTo(bundler).find(({ nonce }) => BigInt(nonce) > BigInt(kept.nonce))

  const isHint = ({ method }) => method.startsWith('eth_getUserOperation')
  bundler.intercept = (calls, forward) => (calls.some(isHint) ? 503 : swallowing(calls, forward))
  let searches = 0
  node.intercept = answering(
    (call, answer) =>
      call.method === 'eth_getLogs' &&
      `${call.params[0].address}`.toLowerCase() === ENTRY_POINT.toLowerCase() &&
      ++searches && { ...answer, result: [] },
  )
  await handleOps(chain, kept)
  await eventually(() => searches > 4)
  t.absent(next(), 'the next waits until the chain shows what took the last number')
  node.intercept = undefined
  await eventually(next)

  await chain.rpc('evm_revert', before)
  await chain.rpc('anvil_mine', 2)
  await eventually(async () => (await wallet.now(first)).status === 'submitted')
  await chain.fund(wallet.address, { ETH: '1' })
  const { json } = await wallet.cli(['gasless', 'undo', 'base', '--json', '--passphrase-stdin'])
  t.ok(json.error.message.includes(`${queued.id} is signed too`), 'an undoing names what it leaves valid')
})
