import { replace, spend } from '../../../app/owner/actions.ts'
import { bitcoinSuite, DAILY_BTC, startBitcoinWallet } from '../../support/bitcoin.js'
import { eventually } from '../../support/purser.js'
import { copyHome } from '../../support/rollback.js'

await bitcoinSuite('Bitcoin fee bumps', (node, test) => {
  /** Three payments, each spending the change of the one before. */
  async function startChained(t, options) {
    const wallet = await startBitcoinWallet(t, node, options)
    const sent = []
    for (const to of wallet.payees) sent.push(await wallet.pay('0.1', to))
    return {
      ...wallet,
      sent,
      replace: ({ id }, how, word) => wallet.asOwner((owner) => replace(owner, id, how, word)),
      quote: async ({ id }, how) =>
        (await (await wallet.daemon()).wallet('simulateReplacement', { id, how })).fee.amount,
      paid: () => Promise.all(wallet.payees.map(node.received)),
      ends: async () => (await Promise.all(sent.map(wallet.outcome))).map(({ status }) => status),
    }
  }
  const rawOf = ({ txHash }) => node.rpc('getrawtransaction', txHash)
  async function passOver(blocks) {
    for (let block = 0; block < blocks; block++) await node.mineOnly()
  }

  test('the owner’s speed-up replaces a payment and all that spend its change, for the fee shown', async (t) => {
    const wallet = await startChained(t)
    node.electrum.rate = 20
    const shown = await wallet.quote(wallet.sent[0], 'speed-up')
    for (const how of ['speed-up', 'cancel'])
      await t.exception(wallet.replace(wallet.sent[0], how, { maxFee: '0.000027' }), /later payments/)
    const faster = await wallet.replace(wallet.sent[0], 'speed-up', { maxFee: shown })
    t.ok(Number(faster.action.fee.amount) > Number(wallet.sent[0].action.fee.amount))
    const mempool = await node.rpc('getrawmempool')
    t.is(mempool.length, 3)
    t.absent(wallet.sent.some(({ txHash }) => mempool.includes(txHash)))

    await node.mine()
    t.alike(await wallet.ends(), ['confirmed', 'confirmed', 'confirmed'])
    t.alike(await wallet.paid(), [0.1, 0.1, 0.1])
    const fees = (await Promise.all(wallet.sent.map(wallet.look))).map(({ feePaid }) => feePaid.amount)
    t.alike(fees, [faster.action.fee.amount, '0.00000282', '0.00000282'], 'the later ones keep their fees')
    t.alike([shown, (await wallet.limit('max_fee_per_day', 'BTC')).spent], ['0.00003384', '0.00003384'])
    await t.exception(wallet.replace(faster, 'cancel'), /cannot be replaced/)
  })

  test('payments that were made by replacements which the journal lacks are confirmed, each once', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const [one, other] = wallet.payees
    const sent = [await wallet.pay('0.1', one), await wallet.pay('0.1', other)]
    sent.push(await wallet.pay('0.1', one, { reason: 'The same again' }))
    await wallet.approve(sent[2].id)
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    const faster = await wallet.asOwner((owner) => replace(owner, sent[0].id, 'speed-up'))
    await wallet.asOwner((owner) => replace(owner, sent[2].id, 'cancel'))
    await putBack()
    await node.mine()
    await wallet.unlock()

    const ends = await Promise.all(sent.map(wallet.outcome))
    t.alike([await node.received(one), await node.received(other)], [0.1, 0.1])
    t.alike(
      ends.map(({ status }) => status),
      ['confirmed', 'confirmed', 'failed'],
    )
    t.alike([ends[0].txHash, ends[0].feePaid?.amount], [faster.txHash, faster.action.fee.amount])
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.2')
    t.ok((await wallet.status()).frozen)
  })

  test('a lost cancel of the first of two equal payments fails that one', async (t) => {
    const wallet = await startBitcoinWallet(t, node, {
      limits: [DAILY_BTC, 'type: duplicate_window, seconds: 0'],
    })
    const sent = [await wallet.pay('0.1'), await wallet.pay('0.1', undefined, { reason: 'Another bill' })]
    await wallet.approve(sent[1].id)
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    await wallet.asOwner((owner) => replace(owner, sent[0].id, 'cancel'))
    await putBack()
    await node.mine()
    await wallet.unlock()
    const ends = await Promise.all(sent.map(wallet.outcome))
    t.alike(
      [ends.map(({ status }) => status), await node.received(wallet.payees[0])],
      [['failed', 'confirmed'], 0.1],
    )
  })

  test('a payment that a lost replacement ruled out is confirmed if its own is mined later', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const [parent, child] = [await wallet.pay('0.1'), await wallet.pay('0.2', wallet.payees[1])]
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    const faster = await wallet.asOwner((owner) => replace(owner, parent.id, 'speed-up'))
    const { txHash } = await wallet.look(child)
    await putBack()
    await node.mineOnly([faster.txHash])
    node.electrum.intercept = async (method, _, answer) =>
      method === 'scripthash.get_history'
        ? (await answer()).filter((each) => each.tx_hash !== txHash)
        : answer()
    await wallet.unlock()
    t.is((await wallet.outcome(child)).status, 'failed')
    node.electrum.intercept = undefined
    await node.mine()
    await eventually(async () => (await wallet.look(child)).status === 'confirmed')
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.3')
  })

  test('an older journal does not outbid the owner’s cancel', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const [parent, sent] = [await wallet.pay('0.2', wallet.payees[1]), await wallet.pay('0.1')]
    const putBack = await copyHome(t, wallet)
    await wallet.unlock()
    await wallet.asOwner((owner) => replace(owner, sent.id, 'cancel'))
    await putBack()
    await wallet.unlock()
    await eventually(async () => (await wallet.status()).frozen)
    await wallet.cli(['unfreeze', '--passphrase-stdin'])
    await eventually(async () => /may have been cancelled since/.test((await wallet.look(sent)).note))
    await t.exception(
      wallet.asOwner((owner) => replace(owner, parent.id, 'speed-up')),
      new RegExp(`${sent.id} comes from an older copy`),
    )
    await node.mine()
    t.alike([(await wallet.outcome(sent)).status, await node.received(wallet.payees[0])], ['failed', 0])
  })

  test('a server that is behind does not make one transaction stand for two payments', async (t) => {
    const wallet = await startBitcoinWallet(t, node, {
      limits: [DAILY_BTC, 'type: duplicate_window, seconds: 0'],
    })
    const view = new Map()
    node.electrum.intercept = async (method, _, answer) => {
      const result = await answer()
      if (/^(headers|scripthash)\./.test(method)) view.set(method, result)
      return result
    }
    await node.mine()
    await eventually(() => view.has('scripthash.listunspent'))
    node.electrum.intercept = undefined
    node.electrum.rate = 5
    await wallet.unlock()
    const first = await wallet.pay('0.1')
    await node.mine()
    await wallet.outcome(first)
    node.electrum.intercept = (method, _, answer) => view.get(method) ?? answer()
    await wallet.unlock()
    const again = () => wallet.pay('0.1', undefined, { reason: 'February' })
    t.is((await again()).violations[0].rule, 'node_wrong')
    node.electrum.rate = 2
    const second = await again()
    node.electrum.rate = 5
    await t.exception(
      wallet.asOwner((owner) => replace(owner, second.id, 'speed-up')),
      /already spent, so it is behind/,
    )
    node.electrum.intercept = undefined
  })

  test('a speed-up while frozen warns of the later payment that it would sign again', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const [parent, child] = [await wallet.pay('0.1'), await wallet.pay('0.2', wallet.payees[1])]
    await wallet.cli(['freeze'])
    const speedUp = (word) => wallet.asOwner((owner) => replace(owner, parent.id, 'speed-up', word))
    await t.exception(speedUp(), new RegExp(`also signs ${child.id} again.*frozen`))
    await speedUp({ acknowledged: ['frozen'] })
    await node.mine()
    t.is((await wallet.outcome(child)).status, 'confirmed')
  })

  test('a cancel while frozen does not sign the later payments again, and they fail with it', async (t) => {
    const wallet = await startChained(t)
    const [first, second, third] = wallet.sent
    await wallet.cli(['freeze'])
    const shown = await wallet.quote(first, 'cancel')
    await wallet.replace(first, 'cancel', { maxFee: shown })
    await t.exception(wallet.replace(third, 'speed-up'), /no fee can help/)
    t.is((await wallet.replace(second, 'cancel')).stage, 'cancelling')
    await t.exception(wallet.replace(second, 'cancel'), /no fee can help/)
    await node.mine()
    t.alike(await wallet.ends(), ['failed', 'failed', 'failed'])
    t.alike(await wallet.paid(), [0, 0, 0])
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0')
    t.is((await wallet.limit('max_fee_per_day', 'BTC')).spent, shown)
  })

  test('the cancel of an evicted payment holds if its parent is mined after all', async (t) => {
    const wallet = await startChained(t)
    const original = await rawOf(wallet.sent[0])
    await wallet.cli(['freeze'])
    for (const proposal of wallet.sent.slice(0, 2)) await wallet.replace(proposal, 'cancel')
    await node.mineOnly([original])
    await wallet.relayed(wallet.sent[1])
    await node.mine()
    t.alike(await wallet.ends(), ['confirmed', 'failed', 'failed'])
    t.alike(await wallet.paid(), [0.1, 0, 0])
  })

  test('a cancel frees the budget only once it is confirmed, and later payments still land', async (t) => {
    const wallet = await startChained(t)
    await wallet.replace(wallet.sent[1], 'cancel')
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.3')
    await node.mine()
    t.alike(await wallet.ends(), ['confirmed', 'failed', 'confirmed'])
    t.alike(await wallet.paid(), [0.1, 0, 0.1])
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.2')
    t.is((await wallet.entries('transfer.received')).length, 1, 'what came back is no arrival')
  })

  test('when a replaced transaction is mined after all, nobody is paid twice', async (t) => {
    const wallet = await startChained(t)
    const original = await rawOf(wallet.sent[0])
    await wallet.replace(wallet.sent[0], 'speed-up')
    await wallet.replace(wallet.sent[2], 'cancel')
    const orphan = await wallet.pay('0.2')
    await node.mineOnly([original])

    t.is((await wallet.outcome(wallet.sent[0])).txHash, wallet.sent[0].txHash)
    const lost = await wallet.outcome(orphan)
    t.is(lost.status, 'failed', 'one that was built only on the replacement fails')
    t.absent(lost.feePaid)
    await eventually(async () => (await node.rpc('getrawmempool')).length === 2)
    await node.mine()
    t.alike(await wallet.ends(), ['confirmed', 'confirmed', 'failed'])
    t.alike(await wallet.paid(), [0.1, 0.1, 0], 'and the cancel holds')
    t.absent((await wallet.status()).frozen)
  })

  test('a stuck payment is outbid automatically, but never beyond the fee limit', async (t) => {
    const limits = [DAILY_BTC, 'type: max_fee_per_day, symbol: BTC, amount: 0.0001']
    const wallet = await startChained(t, { limits })
    const [first] = wallet.sent
    node.electrum.rate = 100
    await passOver(3)
    t.ok(/waits for lower fees/.test(await eventually(async () => (await wallet.look(first)).note)))
    t.is((await wallet.entries('proposal.bumped')).length, 0)

    node.electrum.rate = 20
    await passOver(1)
    await eventually(async () => (await wallet.look(first)).txHash !== first.txHash)
    for (const proposal of wallet.sent) await wallet.relayed(proposal)
    await node.mine()
    t.alike(await wallet.ends(), ['confirmed', 'confirmed', 'confirmed'])
    t.alike(await wallet.paid(), [0.1, 0.1, 0.1])
    t.is((await wallet.limit('max_fee_per_day', 'BTC')).spent, '0.0000846')
  })

  test('a server’s estimate takes no fee past what the owner agreed, nor a speed-up past ten times', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const request = { type: 'payment', amount: '0.1', symbol: 'BTC', chain: 'bitcoin', to: wallet.payees[0] }
    const sent = await wallet.asOwner((owner) => spend(owner, request, { maxFee: '0.000005' }))
    await wallet.relayed(sent)
    node.electrum.rate = 300
    await passOver(3)
    t.ok(/above its ceiling/.test(await eventually(async () => (await wallet.look(sent)).note)))
    const faster = await wallet.asOwner((owner) => replace(owner, sent.id, 'speed-up'))
    t.alike([sent.action.fee.amount, faster.action.fee.amount], ['0.00000282', '0.0000282'])
    await node.mine()
    t.is((await wallet.outcome(sent)).txHash, faster.txHash)
  })

  test('a bump takes another coin where it must, and never cuts the recipient’s amount', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: ['0.001'] })
    const sent = await wallet.pay('0.000997')
    const speedUp = () => wallet.asOwner((owner) => replace(owner, sent.id, 'speed-up'))
    await t.exception(speedUp(), /amount is never cut/)
    await node.mineOnly([await node.rpc('sendtoaddress', wallet.address, '0.001')])
    const faster = await speedUp()
    await node.mine()
    t.is((await wallet.outcome(sent)).txHash, faster.txHash)
    t.is(await node.received(wallet.payees[0]), 0.000997)
  })

  test('a payment is confirmed only at the depth, and a deeper reorg opens it again', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { settings: { confirmations: 2 } })
    await node.mine()
    const sent = await wallet.pay('0.1')
    const [block] = await node.mine()
    t.is((await wallet.tool('proposal_status', { id: sent.id, waitSeconds: 2 })).status, 'submitted')
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')

    // A tip that is too high does not end the watch.
    const asked = []
    node.electrum.intercept = async (method, _, answer) => {
      asked.push(method)
      return method === 'headers.subscribe' ? { ...(await answer()), height: 1_000_000 } : answer()
    }
    await wallet.unlock()
    await eventually(() => asked.includes('block.header'))
    await wallet.stop()
    node.electrum.intercept = undefined
    await node.rpc('invalidateblock', block)
    await node.rpc('generateblock', 'raw(52)', [])
    await passOver(2)
    await wallet.unlock()
    await eventually(async () => (await wallet.look(sent)).status === 'submitted')
    await node.mine(2)
    t.is((await wallet.outcome(sent)).status, 'confirmed')
    t.is(await node.received(wallet.payees[0]), 0.1)
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.1')
  })

  test('a cancel frees the other coins of a payment whose coin was double-spent by its sender', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: ['1'] })
    const receipt = await node.fund(wallet.address, '2')
    const block = await node.rpc('getbestblockhash')
    const sent = [await wallet.pay('2.1')]
    sent.push(await wallet.pay('0.1', wallet.payees[1]))
    await wallet.relayed(sent[1])
    await node.rpc('invalidateblock', block)
    const { vin } = await node.rpc('getrawtransaction', receipt, true)
    const rival = await node.rpc('createrawtransaction', vin, { [await node.newAddress()]: '2' })
    await node.mineOnly([(await node.rpc('signrawtransactionwithwallet', rival)).hex])

    await wallet.asOwner((owner) => replace(owner, sent[0].id, 'cancel'))
    await wallet.relayed(sent[1])
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '2.2')
    await node.mine()
    const ends = await Promise.all(sent.map(wallet.outcome))
    t.alike(
      ends.map(({ status }) => status),
      ['failed', 'confirmed'],
    )
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.1')
    t.is((await wallet.pay('0.8', wallet.payees[2])).status, 'submitted')
    await node.mine()
  })

  test('a cancel leaves out a hidden coin only if it still conflicts with every attempt', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: [] })
    const cancel = ({ id }) => wallet.asOwner((owner) => replace(owner, id, 'cancel'))
    const inputsOf = async ({ txHash }) =>
      (await node.rpc('getrawtransaction', txHash, true)).vin.map(({ txid }) => txid)
    function hide(txid) {
      node.electrum.intercept = async (method, _, answer) =>
        /get_history|listunspent/.test(method)
          ? (await answer()).filter(({ tx_hash }) => tx_hash !== txid)
          : answer()
    }
    const first = await node.fund(wallet.address, '0.001')
    const sent = await wallet.pay('0.000997')
    const added = await node.rpc('sendtoaddress', wallet.address, '0.001')
    await node.mineOnly([added])
    await wallet.asOwner((owner) => replace(owner, sent.id, 'speed-up'))
    hide(first)
    t.alike(
      await inputsOf(await cancel(sent)),
      [first, added],
      'the first attempt spends only the hidden coin',
    )
    node.electrum.intercept = undefined
    await node.mine()
    await wallet.outcome(sent)

    const large = await node.fund(wallet.address, '1')
    node.electrum.rate = 50
    const both = [await wallet.pay('1.0001'), await wallet.pay('0.0016', wallet.payees[1])]
    node.electrum.rate = 400
    hide(large)
    const inputs = await inputsOf(await cancel(both[0]))
    t.alike([inputs.length, inputs.includes(large)], [1, false])
    await node.mine()
    const ends = await Promise.all(both.map(wallet.outcome))
    t.alike(
      ends.map(({ status }) => status),
      ['failed', 'failed'],
      'a later payment that the rest cannot fund fails with it',
    )
  })

  test('a cancel counts an attempt as ruled out only by a transaction that is proved mined', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: [] })
    const idOf = async (raw) => (await node.rpc('decoderawtransaction', raw)).txid
    const receipt = await node.fund(wallet.address, '0.002')
    const [parent, child] = [await wallet.pay('0.001'), await wallet.pay('0.000994', wallet.payees[1])]
    await node.mineOnly([await node.rpc('sendtoaddress', wallet.address, '0.001')])
    // The server keeps the replacements to itself. The child's takes the new coin.
    node.electrum.intercept = (method, [raw], answer) =>
      method === 'transaction.broadcast' ? idOf(raw) : answer()
    await wallet.asOwner((owner) => replace(owner, parent.id, 'speed-up'))

    const change = [{ txid: parent.txHash, vout: 1 }]
    const forged = await node.rpc('createrawtransaction', change, { [wallet.payees[2]]: '0.0005' })
    const listed = { tx_hash: await idOf(forged), height: await node.rpc('getblockcount') }
    const sent = []
    node.electrum.intercept = async (method, [first], answer) => {
      if (method === 'transaction.broadcast') return sent.push(first) && idOf(first)
      if (method === 'transaction.get' && first === listed.tx_hash) return forged
      if (method !== 'scripthash.get_history') return answer()
      return [...(await answer()).filter(({ tx_hash }) => tx_hash !== receipt), listed]
    }
    const { txHash } = await wallet.asOwner((owner) => replace(owner, child.id, 'cancel'))
    node.electrum.intercept = undefined
    const cancel = sent[(await Promise.all(sent.map(idOf))).indexOf(txHash)]
    await t.exception(node.rpc('sendrawtransaction', cancel), /missing/i, 'it needs the replaced parent')

    await node.mineOnly([parent.txHash, child.txHash])
    t.is((await wallet.outcome(child)).status, 'confirmed')
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.001994')
  })

  test('a receipt that a reorg undoes is reversed, and entered again only if it is mined again', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: [] })
    const entered = async (type) => (await wallet.entries(type)).map(({ data }) => [data.txHash, data.amount])
    const reach = (type, count) => eventually(async () => (await entered(type)).length === count)
    async function undoLastBlock() {
      await node.rpc('invalidateblock', await node.rpc('getbestblockhash'))
      await node.rpc('generateblock', 'raw(52)', [])
      await passOver(1)
    }
    const receipt = [await node.fund(wallet.address, '0.5'), '0.5']
    await reach('transfer.received', 1)

    await undoLastBlock()
    await reach('transfer.reversed', 1)
    t.alike(await entered('transfer.reversed'), [receipt])
    t.is((await wallet.pay('0.1')).violations[0].rule, 'insufficient_funds', 'its coin cannot be spent')

    await node.mine()
    await reach('transfer.received', 2)
    t.alike(await entered('transfer.received'), [receipt, receipt])

    await wallet.stop()
    await undoLastBlock()
    const { txid: rival } = await node.rpc('bumpfee', receipt[0], {
      outputs: [{ [wallet.payees[1]]: '0.5' }],
    })
    await node.mineOnly([rival])
    await wallet.unlock()
    await reach('transfer.reversed', 2)
    t.is((await entered('transfer.received')).length, 2, 'spent elsewhere while the wallet was locked')
    t.is((await wallet.balance()).balance, '0')
    t.absent((await wallet.status()).frozen)
  })
})
