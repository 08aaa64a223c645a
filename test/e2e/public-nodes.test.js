// What free public nodes, real mempools and real feeds do, and anvil does not.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import test from 'brittle'
import { toBeHex, Wallet } from 'ethers'
import { approve, replace, spend, unfreeze } from '../../app/owner/actions.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { startMarket } from '../sandbox/protocols.js'
import { startChain } from '../support/chain.js'
import { createHome, eventually, policyWith, ROOMY, recipient, startWallet } from '../support/purser.js'
import { reviveOverLostNonce, swapJournal } from '../support/rollback.js'
import { answering, isBroadcast, losingBroadcasts, refusal, startProxy } from '../support/rpc-proxy.js'

test.configure({ timeout: 120_000 })

test('a node whose certificate is not trusted is told nothing', async (t) => {
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -'
  const args = `req -x509 ${key} -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1`.split(' ')
  const pem = execFileSync('openssl', args, { encoding: 'utf8', stdio: 'pipe' })
  const server = createServer({ key: pem, cert: pem }, () => t.fail('It was asked'))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const chains = [{ name: 'ethereum', url: `https://127.0.0.1:${server.address().port}` }]
  const wallet = await createHome(t, { chains })
  await wallet.unlock()
  await t.exception(wallet.pay('1'), /CERTIFICATE_VERIFY_FAILED/)
})

test('what the first node no longer keeps is read from the second', async (t) => {
  const chain = await startChain(t)
  const [pruned, full] = [await startProxy(t, chain), await startProxy(t, chain)]
  pruned.intercept = answering((call, answer) => {
    if (call.method === 'eth_getLogs') return refusal(call, 'Archive requests require a personal token')
    if (call.method === 'eth_getTransactionReceipt') return { ...answer, result: null }
  })
  // The second node never wins a race, so it is heard only for what the first one lacks.
  full.intercept = (calls, forward) =>
    calls.some(({ method }) => method === 'eth_getBlockByNumber') ? 503 : forward(calls)
  const config = { chains: { ethereum: { rpc: [pruned.url, full.url] } } }
  const wallet = await startWallet(t, { chains: [chain], config })
  t.is((await wallet.outcome(await wallet.pay('5'))).status, 'confirmed')
  await chain.fund(wallet.address, { USDT: '7' })
  await eventually(async () =>
    (await wallet.tool('audit_log')).entries.some(({ summary }) => summary.startsWith('Received 7 USDT')),
  )
})

test("one node's word that a payment failed frees no budget while another contradicts it", async (t) => {
  const chain = await startChain(t)
  const [wrong, honest] = [await startProxy(t, chain), await startProxy(t, chain)]
  const isReceipt = ({ method }) => method === 'eth_getTransactionReceipt'
  wrong.intercept = answering(
    (call, answer) =>
      isReceipt(call) && answer.result && { ...answer, result: { ...answer.result, status: '0x0' } },
  )
  honest.intercept = (calls, forward) =>
    calls.some(({ method }) => method === 'eth_getBlockByNumber') ? 503 : forward(calls)
  const config = { chains: { ethereum: { rpc: [wrong.url, honest.url] } } }
  const wallet = await startWallet(t, { chains: [chain], config })
  const proposal = await wallet.pay('5')
  t.is((await wallet.tool('proposal_status', { id: proposal.id, waitSeconds: 3 })).status, 'submitted')
  t.is((await wallet.limit('max_per_day')).spent, '5')
  wrong.intercept = undefined
  const { txHash } = await wallet.outcome(proposal)

  const reverted = { ...(await chain.rpc('eth_getTransactionReceipt', txHash)), status: '0x0' }
  wrong.intercept = answering((call, answer) => isReceipt(call) && { ...answer, result: reverted })
  await chain.rpc('evm_setAutomine', false)
  const unmined = await wallet.pay('6')
  const { status } = await wallet.tool('proposal_status', { id: unmined.id, waitSeconds: 2 })
  t.is(status, 'submitted', 'the other shows its nonce unused')
  wrong.intercept = undefined
  await chain.rpc('evm_mine')
  t.alike(
    [(await wallet.outcome(unmined)).status, (await wallet.limit('max_per_day')).spent],
    ['confirmed', '11'],
  )
})

test('a copy of the journal that spent the same nonce on less freezes the wallet at unlock', async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  const [blank, small] = ['blank', 'small'].map((name) => join(wallet.home.dir, name))
  await swapJournal(wallet, blank)
  node.intercept = losingBroadcasts
  await wallet.unlock()
  await wallet.pay('1')
  await swapJournal(wallet, small, blank)
  // Like most free nodes, it has no old state in which to find who took a nonce.
  node.intercept = answering(
    (call) =>
      call.method === 'eth_getTransactionCount' &&
      /^0x/.test(call.params[1]) &&
      refusal(call, 'missing trie node'),
  )
  t.is((await wallet.unlock()).frozen, false)
  await wallet.outcome(await wallet.pay('900'))
  await swapJournal(wallet, undefined, small)
  await wallet.unlock()
  t.ok(/nonce 0 is used/.test(await eventually(async () => (await wallet.status()).frozenReason)))
})

test('a card that took the nonce of a lost transaction is not paid again while locked', async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  const card = await wallet.pay('7', recipient(9))
  const shown = await reviveOverLostNonce(wallet, {
    proxy: node,
    losing: losingBroadcasts,
    pay: () => wallet.pay('1'),
    async approveCard() {
      await wallet.approve(card.id)
      t.is((await wallet.outcome(card)).status, 'confirmed')
    },
  })

  await t.exception(
    wallet.asOwner((owner) => approve(owner, shown)),
    /lapsed/,
  )
  t.is(Number(await node.balanceOf(recipient(9), 'USDT')), 7)
})

test('a limit that spans chains is not trusted until each chain that was spent on is compared', async (t) => {
  const [ethereum, plasma] = [await startChain(t), await startProxy(t, await startChain(t, 'plasma'))]
  const wallet = await createHome(t, { chains: [ethereum, plasma], policy: policyWith(ROOMY) })
  await ethereum.fund(wallet.address, { USDT: '10', ETH: '1' })
  await plasma.fund(wallet.address, { USDT: '10', XPL: '1' })
  async function rules(symbol) {
    const request = { type: 'payment', amount: '0.1', symbol, chain: 'ethereum', to: recipient(1) }
    const { violations } = await (await wallet.daemon()).wallet('simulate', { agent: 'agent', request })
    return violations.map(({ rule }) => rule)
  }
  plasma.intercept = () => 503
  await wallet.unlock()
  t.alike(await rules('USDT'), [], 'a chain that was never spent on holds up nothing')
  plasma.intercept = undefined
  t.is((await wallet.outcome(await wallet.pay('1', recipient(0), { chain: 'plasma' }))).status, 'confirmed')

  plasma.intercept = () => 503
  await wallet.unlock()
  t.alike(await rules('USDT'), ['budget_unverified'])
  t.alike(await rules('ETH'), [], 'plasma has no ETH')
  plasma.intercept = undefined
  await eventually(async () => (await rules('USDT')).length === 0)
})

test('a node that is down at unlock does not freeze a wallet with a payment under way', async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  node.intercept = (calls, forward) =>
    calls.some(({ method }) => method === 'eth_getTransactionReceipt') ? 429 : forward(calls)
  const proposal = await wallet.pay('5')
  await wallet.kill()
  await wallet.unlock()
  node.intercept = undefined
  t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is((await wallet.status()).frozen, false)
})

test('what was signed and never got out cannot be read from the home', async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  node.intercept = losingBroadcasts
  const { id } = await wallet.pay('5')
  await wallet.kill()
  const signature = node.requests.flat().find(isBroadcast).params[0].slice(-64)
  const files = readdirSync(wallet.home.dir, { recursive: true, withFileTypes: true })
  const stored = Buffer.concat(
    files.filter((file) => file.isFile()).map((file) => readFileSync(join(file.parentPath, file.name))),
  )
  t.ok(stored.includes(id))
  t.absent(stored.includes(signature) || stored.includes(Buffer.from(signature, 'hex')))
})

test('a transaction from elsewhere that is dropped leaves no nonce gap', async (t) => {
  const wallet = await startWallet(t)
  const { chain } = wallet
  await chain.rpc('evm_setAutomine', false)
  const other = { to: recipient(1), chainId: 1, gasLimit: 21_000, maxFeePerGas: 10n ** 10n }
  const raw = await Wallet.fromPhrase(wallet.phrase).signTransaction(other)
  const hash = await chain.rpc('eth_sendRawTransaction', raw)
  const reason = await eventually(async () => (await wallet.status()).frozenReason)
  await chain.rpc('anvil_dropTransaction', hash)
  await chain.rpc('evm_setAutomine', true)
  await wallet.asOwner((owner) => unfreeze(owner, reason))
  const payment = { type: 'payment', amount: '5', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  const daemon = await wallet.daemon()
  for (let look = 0; look < 3; look++) await daemon.wallet('simulate', { agent: 'agent', request: payment })
  t.is((await wallet.outcome(await wallet.pay('5'))).status, 'confirmed')
})

test('a bump that the balance does not cover leaves the first attempt to be mined', async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node] })
  node.intercept = losingBroadcasts
  const all = { type: 'payment', amount: 'all', symbol: 'ETH', chain: 'ethereum', to: recipient(0) }
  const sent = await wallet.asOwner((owner) => spend(owner, all))
  await t.exception(
    wallet.asOwner((owner) => replace(owner, sent.id, 'speed-up')),
    /No node has taken/,
  )
  node.intercept = undefined
  const { status, txHash } = await wallet.outcome(sent)
  t.alike([status, txHash], ['confirmed', sent.txHash])
})

test('a feed with 18 decimals gives the same dollars as one with 8', async (t) => {
  const arbitrum = await startProxy(t, await startMarket(t, 'arbitrum', { protocols: ['feeds'] }))
  const { address } = PROTOCOLS[arbitrum.chainId].feeds.ETH
  arbitrum.intercept = answering(({ method, params: [call] }, answer) => {
    if (method !== 'eth_call' || call.to !== address) return
    const { result } = answer
    if (result.length === 66) return { ...answer, result: toBeHex(18, 32) }
    const price = toBeHex(BigInt(`0x${result.slice(66, 130)}`) * 10n ** 10n, 32).slice(2)
    return { ...answer, result: result.slice(0, 66) + price + result.slice(130) }
  })
  const policy = policyWith(['type: max_per_day, symbol: USD, amount: 500'])
  const wallet = await startWallet(t, { chains: [arbitrum], policy })
  t.is((await wallet.pay('0.1', recipient(0), { symbol: 'ETH', chain: 'arbitrum' })).action.usd, '250')
})
