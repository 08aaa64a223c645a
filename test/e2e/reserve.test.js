import test from 'brittle'
import { HDNodeWallet, Interface, JsonRpcProvider, ZeroAddress } from 'ethers'
import { DAY } from '../../shared/time.ts'
import { newSigner } from '../market/support.js'
import { deploySafe, MODULE } from '../sandbox/safe.js'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { eventually, recipient, rules } from '../support/purser.js'
import { isBroadcast, startProxy } from '../support/rpc-proxy.js'
import { offerOn, settle, startBuyer, startSeller } from '../x402/support.js'

const UNITS = 10n ** 6n

test('a wallet with a reserve', { timeout: 400_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const node = await startProxy(t, chain)
  const wallet = await startBuyer(t, [node], [seller], { funds: { USDT: '2', XPL: '1' } })
  const safe = await deploySafe(chain)
  await chain.fund(safe.address, { USDT: '10000' })
  const cli = (...args) => wallet.cli([...args, '--passphrase-stdin', '--json'])
  const add = (address) => cli('reserve', 'add', address, '--chain', 'plasma')
  const pay = (amount, n, more) => wallet.pay(amount, recipient(n), { chain: 'plasma', ...more })
  const holds = (address) => chain.balanceOf(address, 'USDT')
  const { phrase } = (await cli('wallet', 'export')).json

  await t.test('a Safe is refused if it gives no limit, or if the phrase could control it', async (t) => {
    const second = HDNodeWallet.fromPhrase(phrase, '', "m/44'/60'/0'/0/1").address
    const owned = await deploySafe(chain, [second])
    const [nested, withModule] = [await deploySafe(chain, [owned.address]), await deploySafe(chain)]
    await withModule.onSafe('enableModule', wallet.address)
    for (const { address } of [owned, nested, withModule])
      t.ok(/could control/.test((await add(address)).json.error.message))
    t.ok(/no Safe at/.test((await add(recipient(0))).json.error.message))
    t.ok(/no spending limit/.test((await add(safe.address)).json.error.message))
    await safe.allow(wallet.address, chain.tokens.USDT, 50n * UNITS)
    t.is((await add(`plasma:${safe.address}`)).code, 0)
    t.is((await cli('reserve')).json.exposure.usd, '102', 'the balance, the limit and its refill')
  })

  await t.test('only what an allowed payment lacks is drawn', async (t) => {
    t.is((await pay('5', 9)).status, 'pending_approval')
    t.is((await wallet.outcome(await pay('1', 0))).status, 'confirmed')
    t.is(await holds(safe.address), '10000')
    const all = await Promise.all(['3', '4', '5'].map((amount) => pay(amount, 0)))
    const payments = ['1', '2'].map((amount) => ({
      to: recipient(1),
      amount,
      symbol: 'USDT',
      chain: 'plasma',
    }))
    all.push(await wallet.tool('propose_batch', { payments, reason: 'Payroll', confidence: 1 }))
    for (const each of all) t.is((await wallet.outcome(each)).status, 'confirmed')
    t.alike(await Promise.all([safe.address, wallet.address, recipient(0)].map(holds)), ['9986', '0', '13'])
  })

  await t.test('an empty wallet pays once through a kill between the draw and the payment', async (t) => {
    node.intercept = async (calls, forward) => {
      const sends = calls.filter(isBroadcast)
      return sends.length === 0 ? forward(calls) : void (await forward(sends.slice(0, 1)))
    }
    const paying = pay('6', 2, { idempotencyKey: 'rent' }).catch(() => {})
    await eventually(async () => (await holds(wallet.address)) === '6')
    process.kill((await wallet.status()).pids.wallet, 'SIGKILL')
    await paying
    await wallet.stop()
    node.intercept = undefined
    await wallet.unlock()
    t.is((await wallet.outcome(await pay('6', 2, { idempotencyKey: 'rent' }))).status, 'confirmed')
    t.alike(await Promise.all([safe.address, wallet.address, recipient(2)].map(holds)), ['9980', '0', '6'])
  })

  await t.test('a deal is drawn for', async (t) => {
    await wallet.stop()
    setClockOffset(wallet.home, 0)
    const { wallet: isolate, kill } = await startIsolate(wallet)
    const peer = newSigner()
    const party = ({ address }) => ({ key: '0'.repeat(64), address: address.toLowerCase(), agentId: '' })
    const currency = { chainId: chain.chainId, token: chain.tokens.USDT.toLowerCase(), symbol: 'USDT' }
    const sides = { buyer: party(wallet), seller: party(peer) }
    const terms = { listing: 'a'.repeat(32), ...currency, price: '1', ...sides, deadline: Date.now() + DAY }
    const { signature } = await isolate('market/sign', { terms, agent: 'agent' })
    const request = { type: 'deal', terms, signatures: { buyer: signature, seller: await peer.sign(terms) } }
    t.is(await holds(wallet.address), '0')
    const deal = await isolate('propose', { agent: 'agent', request })
    await kill()
    await wallet.unlock()
    t.is((await wallet.outcome(deal)).status, 'confirmed')
    t.is(await holds(peer.address), '1')
  })

  await t.test('a purchase is drawn for before its seller is paid', async (t) => {
    const { payment, body } = await wallet.fetch(seller.sell('/goods', [offerOn(chain)]))
    t.alike([body, await holds(wallet.address)], ['goods', '0.01'])
    await settle(chain, seller.payments('/goods')[0])
    t.is((await wallet.outcome(payment)).status, 'confirmed')
  })

  await t.test('a freeze during that draw keeps the authorization from the seller', async (t) => {
    node.intercept = async (calls, forward) => {
      if (calls.some(isBroadcast)) await (await wallet.daemon()).wallet('freeze', {})
      return forward(calls)
    }
    const url = seller.sell('/frozen', [offerOn(chain)])
    const { code } = await wallet.fetch(url).catch((error) => error)
    t.alike([code, seller.payments('/frozen').length], ['frozen', 0])
    node.intercept = undefined
    await cli('unfreeze')
    const { payment } = await wallet.fetch(url)
    await settle(chain, seller.payments('/frozen')[0])
    t.is((await wallet.outcome(payment)).status, 'confirmed')
  })

  await t.test('the surplus goes back, and neither way is income or spending', async (t) => {
    await chain.fund(wallet.address, { USDT: '130' })
    t.is((await wallet.outcome((await cli('reserve', 'return')).json)).status, 'confirmed')
    t.alike(await Promise.all([safe.address, wallet.address].map(holds)), ['10008.98', '100'])
    await wallet.outcome((await cli('reserve', 'return', '--keep', '7')).json)
    const { stdout } = await wallet.cli(['ledger', 'export', '--money', '--format', 'jsonl'])
    const rows = stdout
      .trim()
      .split('\n')
      .map(JSON.parse)
      .filter(({ counterparty }) => counterparty === safe.address)
    t.alike(
      new Set(rows.map(({ direction, kind }) => `${direction} ${kind}`)),
      new Set(['in own funds', 'out own funds']),
    )
  })

  await t.test('a limit that is used up or withdrawn refuses, and says so', async (t) => {
    const over = await pay('40', 0)
    t.alike(rules(over), ['insufficient_funds'])
    t.ok(/28.98 USDT is left of the Safe's spending limit, which refills at/.test(over.violations[0].message))
    await safe.onModule('removeDelegate', wallet.address, false)
    t.ok(/withdrawn/.test((await pay('8', 0)).violations[0].message))
    await safe.onModule('addDelegate', wallet.address)
  })

  await t.test('the raw key takes no more than the working balance and the allowance', async (t) => {
    await wallet.stop()
    const provider = new JsonRpcProvider(chain.url, undefined, { cacheTimeout: -1 })
    t.teardown(() => provider.destroy())
    const thief = HDNodeWallet.fromPhrase(phrase).connect(provider)
    const abi = new Interface([
      'function executeAllowanceTransfer(address,address,address,uint96,address,uint96,address,bytes)',
      'function execTransactionFromModule(address,uint256,bytes,uint8)',
      'function transfer(address,uint256)',
    ])
    const call = async (to, name, ...args) => {
      const { hash } = await thief.sendTransaction({ to, data: abi.encodeFunctionData(name, args) })
      await eventually(() => provider.getTransactionReceipt(hash))
    }
    const [token, loot] = [chain.tokens.USDT, recipient(60)]
    const draw = (units) =>
      call(
        MODULE,
        'executeAllowanceTransfer',
        safe.address,
        token,
        loot,
        units,
        ZeroAddress,
        0,
        thief.address,
        '0x',
      )
    await call(token, 'transfer', loot, 7n * UNITS)
    await t.exception(draw(28_980_001n))
    await draw(28_980_000n)
    await t.exception(draw(1n))
    await t.exception(
      call(
        safe.address,
        'execTransactionFromModule',
        token,
        0,
        abi.encodeFunctionData('transfer', [loot, 1]),
        0,
      ),
    )
    t.is(await holds(loot), '35.98')
  })
})
