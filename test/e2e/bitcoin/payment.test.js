import { spend } from '../../../app/owner/actions.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { startMarket } from '../../sandbox/protocols.js'
import { bitcoinSuite, DAILY_BTC, policyFor, startBitcoinWallet } from '../../support/bitcoin.js'
import { eventually, recipient, rules } from '../../support/purser.js'

const sum = (amounts) => amounts.reduce((total, amount) => total + parseAmount(amount), 0n)

await bitcoinSuite('Bitcoin payments', (node, test) => {
  test('the payments of a batch share one coin', async (t) => {
    const payees = await Promise.all(['bech32', 'legacy', 'bech32m'].map(node.newAddress))
    const wallet = await startBitcoinWallet(t, node, { payees })
    const payments = payees.map((to) => ({ to, amount: '0.01', symbol: 'BTC', chain: 'bitcoin' }))
    const batch = await wallet.tool('propose_batch', { payments, reason: 'Payroll', confidence: 1 })
    await node.mine()
    t.is((await wallet.outcome(batch)).status, 'confirmed')
    for (const payee of payees) t.is(await node.received(payee), 0.01)
  })

  test('every standard address type and a BIP-21 URI are paid in full, and the books add up', async (t) => {
    const types = ['legacy', 'p2sh-segwit', 'bech32', 'bech32m']
    const payees = await Promise.all([...types, 'bech32'].map(node.newAddress))
    const script = (await node.rpc('decodescript', '52')).segwit.address
    const wallet = await startBitcoinWallet(t, node, { payees: [...payees, script] })
    const uri = `BITCOIN:${payees[4].toUpperCase()}?label=A%20shop&amount=0.010&lightning=${'x'.repeat(600)}`

    const sent = []
    for (const to of [...payees.slice(0, 4), uri, script]) sent.push(await wallet.pay('0.01', to))
    const own = { type: 'payment', chain: 'bitcoin', symbol: 'BTC', amount: '0.2', to: wallet.address }
    sent.push(await wallet.asOwner((owner) => spend(owner, own)))
    t.alike(new Set(sent.map(({ status }) => status)), new Set(['submitted']))
    const fees = sum(sent.map(({ action }) => action.fee.amount))
    const { pending } = await wallet.balance()
    t.is(parseAmount(pending.replace(/^-/, '')), parseAmount('0.06') + fees, 'what has left is pending')

    await node.mine()
    const ended = await Promise.all(sent.map(wallet.outcome))
    t.alike(new Set(ended.map(({ status }) => status)), new Set(['confirmed']))
    t.is(sum(ended.map(({ feePaid }) => feePaid.amount)), fees)
    for (const payee of payees) t.is(await node.received(payee), 0.01)
    t.is((await node.rpc('gettxout', ended[5].txHash, 0)).scriptPubKey.address, script)

    await wallet.unlock()
    await wallet.tool('simulate_proposal', { ...own, reason: 'A look at the chain', confidence: 1 })
    const arrivals = (await wallet.entries('transfer.received')).map(({ data }) => data)
    t.alike(arrivals.map(({ amount }) => amount).sort(), ['0.2', '1'], 'each arrival once, and no change')
    const funding = arrivals.find(({ amount }) => amount === '1')
    t.is(funding.arrivedAt, (await node.rpc('getrawtransaction', funding.txHash, true)).blocktime * 1000)
    const closing = await wallet.balance()
    const left = sum(ended.map(({ action }) => action.amount)) + fees
    t.is(parseAmount(closing.balance), sum(arrivals.map(({ amount }) => amount)) - left)
    t.is(closing.pending, '0')
    t.absent((await wallet.status()).frozen)
  })

  test('10 parallel payments from one coin all confirm, and more wait for the mempool’s limit', async (t) => {
    const payees = await Promise.all(Array.from({ length: 30 }, () => node.newAddress()))
    const wallet = await startBitcoinWallet(t, node, { payees })
    const first = await Promise.all(payees.slice(0, 10).map((to) => wallet.pay('0.01', to)))
    t.is((await node.rpc('getrawmempool')).length, 10)
    const more = await Promise.all(payees.slice(10).map((to) => wallet.pay('0.01', to)))
    const refused = more.filter(({ status }) => status === 'rejected')
    t.alike(refused.flatMap(rules), Array(6).fill('coins_busy'))
    t.is((await node.rpc('getrawmempool')).length, 24)

    await node.mine()
    for (const proposal of first) t.is((await wallet.outcome(proposal)).status, 'confirmed')
    for (const payee of payees.slice(0, 10)) t.is(await node.received(payee), 0.01)
    const again = await wallet.pay('0.01', refused[0].action.to)
    await node.mine()
    t.is((await wallet.outcome(again)).status, 'confirmed')
  })

  test('change below the dust limit: the real fee is shown and limited, and the recipient gets all', async (t) => {
    const feeLimit = (amount) => [DAILY_BTC, `type: max_fee_per_day, symbol: BTC, amount: ${amount}`]
    const wallet = await startBitcoinWallet(t, node, { coins: ['0.001'], limits: feeLimit('0.000004') })
    const over = await wallet.pay('0.000995')
    t.is(over.action.fee.amount, '0.000005', 'the fee takes in the change')
    t.alike(rules(over), ['max_fee_per_day'])

    await wallet.seal(policyFor(feeLimit('0.000005'), wallet.payees))
    const sent = await wallet.pay('0.000995')
    t.is((await node.rpc('getmempoolentry', sent.txHash)).fees.base, 0.000005)
    await node.mine()
    t.is((await wallet.outcome(sent)).feePaid.amount, '0.000005')
    t.is(await node.received(wallet.payees[0]), 0.000995)
  })

  test('what cannot be paid is refused with its cause, and the owner can send all', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: ['0.1', '0.2', '0.3'] })
    const [to] = wallet.payees
    for (const [text, cause] of [
      ['bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4', /on Bitcoin's mainnet, and this wallet is on regtest/],
      ['1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2', /on Bitcoin's mainnet/],
      ['tb1qw508d6qejxtdg4y5r3zarvary0c5xw7kxpjzsx', /on Bitcoin's testnet/],
      [to.slice(0, -1) + (to.endsWith('q') ? 'p' : 'q'), /not a standard Bitcoin address/],
      ['0x70997970C51812dc3A010C7d01b50e0d17dc79C8', /not a standard Bitcoin address/],
      ['mfWxJ45yp2SFn7UciZyNpvDKrzbhyfKrY8', /is a burn address/],
      ['bcrt1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqdku202', /is a burn address/],
      [`bitcoin:${to}?amount=0.02`, /asks for 0.02 BTC, and the amount given is 0.01/],
      [`bitcoin:${to}?amount=0,01`, /bad amount/],
      [`bitcoin:${to}?req-escrow=1`, /requires "req-escrow"/],
    ])
      await t.exception(wallet.pay('0.01', text), cause)
    await t.exception(wallet.pay('0.000000001'), /more decimals than the 8/)
    t.alike(rules(await wallet.pay('0.00000293')), ['dust'])
    t.alike(rules(await wallet.pay('0.6')), ['insufficient_funds'])

    await node.rpc('sendtoaddress', wallet.address, '1')
    t.alike(await wallet.balance(), { chain: 'bitcoin', symbol: 'BTC', balance: '1.6', pending: '1' })
    t.alike(
      rules(await wallet.pay('1')),
      ['insufficient_funds'],
      'a stranger’s unconfirmed coin is not spent',
    )
    await node.mine()

    const request = { type: 'payment', chain: 'bitcoin', symbol: 'BTC', amount: 'all', to }
    const all = await wallet.asOwner((owner) => spend(owner, request))
    await node.mine()
    t.is((await wallet.outcome(all)).status, 'confirmed')
    t.is(await node.received(to), Number(all.action.amount))
    t.is((await wallet.balance()).balance, '0')
  })

  test('a block reward is spent only once it is mature', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: [] })
    await node.rpc('generatetoaddress', 1, wallet.address)
    t.alike(rules(await wallet.pay('1')), ['insufficient_funds'])
    await node.mine(99)
    const sent = await wallet.pay('1')
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })

  test('a dollar limit binds Bitcoin, and is not trusted until Bitcoin’s history is compared', async (t) => {
    const chains = [await startMarket(t, 'ethereum', { protocols: ['feeds'] })]
    const limits = ['type: max_per_day, symbol: USD, amount: 150']
    const wallet = await startBitcoinWallet(t, node, { chains, limits })
    const stranger = await node.newAddress()
    const asked = await wallet.pay('0.001', stranger)
    t.is(asked.status, 'pending_approval')
    t.is(asked.action.usd, '100')
    await wallet.approve(asked.id)
    t.alike(rules(await wallet.pay('0.001')), ['max_per_day'])
    await node.mine()
    t.is(await eventually(() => node.received(stranger)), 0.001)

    await chains[0].fund(wallet.evmAddress, { USDT: '10', ETH: '1' })
    await wallet.seal(policyFor(limits, [recipient(0)]))
    const request = { type: 'payment', amount: '1', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
    const simulate = () => wallet.tool('simulate_proposal', { ...request, reason: 'A test', confidence: 1 })
    node.electrum.intercept = () => undefined
    await wallet.unlock()
    t.alike(rules(await simulate()), ['budget_unverified'], 'dollars wait until Bitcoin is compared')
    node.electrum.intercept = undefined
    await eventually(async () => (await simulate()).wouldApprove)
  })
})
