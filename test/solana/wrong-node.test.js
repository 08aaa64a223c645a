// A Solana payment is signed again on a node's word, so a wrong node could have it paid twice.
import { cpSync, renameSync, rmSync } from 'node:fs'
import * as kit from '@solana/kit'
import test from 'brittle'
import { approve } from '../../app/owner/actions.ts'
import { eventually } from '../support/purser.js'
import { copyHome, isAskedAsLost } from '../support/rollback.js'
import { startSeller } from '../x402/support.js'
import { newAddress } from './node.js'
import { startSolanaWallet } from './wallet.js'

/** What a node says if it calls every blockhash expired, and knows no transaction. */
function denying(method, answer) {
  if (method === 'getLatestBlockhash') {
    const { context, value } = answer()
    return { context: { slot: context.slot + 1e6 }, value: { ...value, lastValidBlockHeight: 1 } }
  }
  if (method === 'isBlockhashValid') return { ...answer(), value: false }
  if (method === 'getTransaction') return Promise.resolve(null)
  return method === 'getSignaturesForAddress' ? [] : undefined
}

/** What a node says whose history lacks the transactions that `isHidden` picks, by their place in the chain. */
const hiding = (node, isHidden) => (method, params, answer) => {
  const lacks = (txid) =>
    isHidden(node.mined.findIndex(({ transaction }) => transaction.signatures[0] === txid))
  if (method === 'getTransaction' && lacks(params[0])) return Promise.resolve(null)
  if (method === 'getSignaturesForAddress') return answer().filter(({ signature }) => !lacks(signature))
}

/** The same, for all that lands from now on. */
function hidingNew(node) {
  const from = node.mined.length
  return hiding(node, (at) => at >= from)
}

/** Has the node take each transaction and lose it. Returns the distinct ones that it was sent. */
function drop(node, otherwise) {
  const sent = new Set()
  node.intercept = (method, params, ...rest) =>
    method === 'sendTransaction' ? sent.add(params[0]) && 'taken' : otherwise?.(method, params, ...rest)
  return sent
}

const noted = (wallet, payment, why) =>
  eventually(async () => why.test((await wallet.statusOf(payment)).note))
const unfreeze = (wallet) => wallet.cli(['unfreeze', '--passphrase-stdin'])
const failing = () => Promise.reject(new Error('Internal error'))

async function rowsOf(wallet) {
  const { stdout } = await wallet.cli(['ledger', 'export', '--money', '--format', 'jsonl'])
  return stdout.trim().split('\n').map(JSON.parse)
}

test('a gap in the history proves nothing', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, address, payees, pay, outcome, looked } = wallet
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const paid = () => Number(node.balanceOf(payees[0], 'USDT')) / 1e6
  await looked()

  await t.test('a payment that it hides stays reserved, though an equal amount arrives', async (t) => {
    node.intercept = hidingNew(node)
    const payment = await pay('1')
    await node.fund(address, { USDT: '1' })
    node.expire()
    await noted(wallet, payment, /does not explain the wallet's balances/)
    t.alike([paid(), await spent()], [1, '1'])
    node.intercept = undefined
    t.alike([(await outcome(payment)).status, paid(), await spent()], ['confirmed', 1, '1'])
  })

  await t.test('a dropped one is signed again, whatever else has moved the balances', async (t) => {
    const sent = drop(node)
    const payment = await pay('1')
    await pay('0.1', payees[1], { symbol: 'SOL' })
    node.send([...sent][1])
    await node.fund(address, { USDT: '5', SOL: '1' })
    node.intercept = (method, [raw]) =>
      raw === [...sent][0] && method === 'sendTransaction' ? 'taken' : undefined
    node.expire()
    t.alike([(await outcome(payment)).status, paid()], ['confirmed', 2])
  })

  await t.test('a dropped one is not signed again once its recipient would lose it', async (t) => {
    await node.fund(payees[2], { USDC: '1' })
    const sent = drop(node)
    const payment = await pay('1', payees[2], { symbol: 'USDC' })
    node.freeze(payees[2], 'USDC')
    node.expire()
    await noted(wallet, payment, /not signed again: .* is frozen, or has another owner/)
    t.alike([(await outcome(payment)).status, sent.size], ['failed', 1])
  })

  await t.test('a failure is not believed against the balances', async (t) => {
    node.intercept = (method, _, answer) => {
      const mined = method === 'getTransaction' && answer()
      return mined ? { ...mined, meta: { ...mined.meta, err: 'Made up' } } : undefined
    }
    const payment = await pay('1')
    await noted(wallet, payment, /moved the money/)
    node.intercept = undefined
    t.alike([(await outcome(payment)).status, await spent()], ['confirmed', '3'])
  })

  const received = (amount) =>
    eventually(async () =>
      (await rowsOf(wallet)).some((row) => row.kind === 'receipt' && row.amount === amount),
    )

  await t.test('a receipt that it hides is entered once the node has it', async (t) => {
    const hidden = node.mined.length
    node.intercept = hiding(node, (at) => at === hidden)
    await node.fund(address, { USDT: '11' })
    await node.fund(address, { USDT: '12' })
    await received('12')
    node.intercept = undefined
    await t.execution(received('11'))
  })

  await t.test('a slot far ahead hides no later receipt', async (t) => {
    const ahead = (each) => each && { ...each, slot: each.slot + 1e6 }
    node.intercept = (method, _, answer) => {
      if (method === 'getTransaction') return ahead(answer())
      return method === 'getSignaturesForAddress' ? answer().map(ahead) : undefined
    }
    await node.fund(address, { USDT: '13' })
    await received('13')
    node.intercept = undefined
    await node.fund(address, { USDT: '14' })
    await t.execution(received('14'))
    t.absent((await wallet.status()).frozen)
  })
})

test('a wrong node is not believed against a right one', async (t) => {
  const seller = await startSeller(t)
  const config = { x402: { allowPrivateHosts: [seller.host] } }
  const wallet = await startSolanaWallet(t, { paths: ['/wrong', '/right'], config })
  const { node, payees, pay, outcome, statusOf, looked } = wallet
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const paid = () => node.balanceOf(payees[0], 'USDT')
  await looked()

  await t.test('that a blockhash has expired unused', async (t) => {
    const sent = drop(node, (method, _, answer, path) =>
      path === '/wrong' ? denying(method, answer) : undefined,
    )
    const payment = await pay('1')
    await looked()
    t.alike([sent.size, (await statusOf(payment)).status], [1, 'submitted'])
    for (const raw of sent) node.send(raw)
    node.expire()
    t.alike([(await outcome(payment)).status, paid(), await spent()], ['confirmed', 1_000_000n, '1'])
  })

  await t.test('that a transaction has failed', async (t) => {
    node.intercept = (method, _, answer, path) => {
      const mined = method === 'getTransaction' && path === '/wrong' && answer()
      return mined ? { ...mined, meta: { ...mined.meta, err: 'Made up' } } : undefined
    }
    const payment = await pay('2')
    await looked()
    node.expire()
    t.alike([(await outcome(payment)).status, await spent()], ['confirmed', '3'])
  })

  await t.test('while the right one does not answer', async (t) => {
    const sent = drop(node, (_method, _params, _answer, path) => (path === '/right' ? failing() : undefined))
    const payment = await pay('3')
    node.expire()
    await noted(wallet, payment, /Node 2 of 2 .*Internal error/)
    t.alike([sent.size, await spent()], [1, '6'])
    node.intercept = undefined
    await noted(wallet, payment, /Node . of 2 .*has not finalized/)
    await looked()
    node.expire()
    t.alike([(await outcome(payment)).status, paid()], ['confirmed', 6_000_000n])
  })

  await t.test('while the right one is too far behind to have seen the blockhash', async (t) => {
    for (const [lag, gain] of [
      [5, 0],
      [1000, 500],
    ]) {
      const start = node.slot()
      node.advance(lag)
      const [before, signedAt] = [paid(), Date.now()]
      let head = start
      const sent = drop(node, (method, [first], answer, path) => {
        const context = { slot: head }
        if (method === 'isBlockhashValid')
          return { context: path === '/wrong' ? answer().context : context, value: false }
        if (method === 'getLatestBlockhash')
          return {
            context,
            value: { ...answer().value, lastValidBlockHeight: path === '/wrong' ? 1 : head + 150 },
          }
        if (path === '/wrong') return undefined
        if (method === 'getEpochInfo') return { absoluteSlot: head, blockHeight: head }
        if (method !== 'getMultipleAccounts') return undefined
        if (!first[0].startsWith('SysvarC1ock')) return { ...answer(), context }
        const time = Buffer.alloc(40)
        time.writeBigInt64LE(BigInt(Math.floor(signedAt / 1000 - (start + lag - head) * 0.4)), 32)
        return { context, value: [{ ...answer().value[0], data: [time.toString('base64'), 'base64'] }] }
      })
      const payment = await pay('1')
      await looked()
      head += gain
      await looked()
      t.alike([sent.size, (await statusOf(payment)).status], [1, 'submitted'], `by ${lag} slots`)
      node.intercept = undefined
      for (const raw of sent) node.send(raw)
      t.alike([(await outcome(payment)).status, paid() - before], ['confirmed', 1_000_000n])
    }
  })

  await t.test('that a payment has failed in a transaction that is another one', async (t) => {
    const sent = drop(node)
    const payment = await pay('1')
    const before = await spent()
    await node.fund(wallet.address, { SOL: '0.1' })
    const other = node.mined.at(-1)
    const { signatures, message } = other.transaction
    const forged = {
      ...other,
      meta: { ...other.meta, err: 'Made up' },
      transaction: { message, signatures: [signatures[0], payment.txHash] },
    }
    drop(node, (method, [txid], _, path) =>
      path === '/wrong' && method === 'getTransaction' && txid === signatures[0] ? forged : undefined,
    )
    await looked()
    await looked()
    t.alike([(await statusOf(payment)).status, await spent()], ['submitted', before])
    node.send([...sent][0])
    t.alike([(await outcome(payment)).status, await spent()], ['confirmed', before])
  })

  await t.test('that a fee was less than nothing', async (t) => {
    node.intercept = (method, _, answer, path) => {
      const mined = method === 'getTransaction' && path === '/wrong' && answer()
      if (!mined) return undefined
      return { ...mined, meta: { ...mined.meta, postBalances: mined.meta.preBalances } }
    }
    const { status, feePaid } = await outcome(await pay('0.1', payees[0], { symbol: 'SOL' }))
    t.alike([status, feePaid.amount], ['confirmed', '0'])
  })

  await t.test('that a blockhash lasts for years', async (t) => {
    let isFirst = true
    const sent = drop(node, (method, _, answer) => {
      if (method !== 'getLatestBlockhash' || !isFirst) return undefined
      isFirst = false
      return { ...answer(), value: { ...answer().value, lastValidBlockHeight: 1e12 } }
    })
    const payment = await pay('1')
    await looked()
    node.advance(5000)
    await eventually(() => sent.size === 2)
    node.send([...sent][1])
    t.is((await outcome(payment)).status, 'confirmed')
  })

  await t.test("that a purchase's blockhash is of a later slot", async (t) => {
    const [payTo, sponsor] = await Promise.all([newAddress(), kit.generateKeyPairSigner()])
    await node.fund(sponsor.address, { SOL: '1' })
    await node.fund(payTo, { USDC: '1' })
    node.intercept = (method, _, answer, path) => {
      if (method === 'getLatestBlockhash') return { ...answer(), context: { slot: node.slot() + 1e6 } }
      return method === 'getSignaturesForAddress' && path === '/wrong' ? [] : undefined
    }
    const [network, extra] = ['solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp', { feePayer: sponsor.address }]
    const terms = { scheme: 'exact', amount: '1000000', asset: node.tokens.USDC, maxTimeoutSeconds: 60 }
    const url = seller.sell('/a', [{ ...terms, network, payTo, extra }])
    const { payment } = await wallet.tool('x402_fetch', { url })
    const bytes = Buffer.from(seller.payments('/a')[0].payload.transaction, 'base64')
    const signed = await kit.signTransaction([sponsor.keyPair], kit.getTransactionDecoder().decode(bytes))
    node.send(kit.getBase64EncodedWireTransaction(signed))
    node.expire()
    t.is((await outcome(payment)).status, 'confirmed')
    t.is((await wallet.limit('max_per_day', 'USDC')).spent, '1')
  })
})

test('an attempt that lands after every node called it expired is counted, and freezes the wallet', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, payees, pay, outcome, statusOf, looked } = wallet
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const frozen = () =>
    eventually(async () => /had shown as expired/.test((await wallet.status()).frozenReason))
  await looked()

  /** Has the first attempts of a payment called expired, while the chain would still take them. */
  async function misled(amount, attempts) {
    const sent = drop(node, (method, [hash], answer) => {
      if (method === 'isBlockhashValid' && denied.has(hash)) return { ...answer(), value: false }
      if (method !== 'getLatestBlockhash') return undefined
      node.advance()
      const { context, value } = answer()
      if (sent.size < attempts) denied.add(value.blockhash)
      return { context, value: { ...value, lastValidBlockHeight: 1 } }
    })
    const denied = new Set()
    const payment = await pay(amount)
    await eventually(() => sent.size === Math.min(attempts + 1, 3))
    return [payment, ...sent]
  }

  await t.test('after the payment has failed, and a restart', async (t) => {
    const [payment, first] = await misled('1', 3)
    t.is((await outcome(payment)).status, 'failed')
    await wallet.stop()
    const txHash = node.send(first)
    node.expire()
    node.intercept = (method) => (method === 'getSignaturesForAddress' ? [] : undefined)
    await wallet.unlock()
    await frozen()
    await noted(wallet, payment, /has not finalized/)
    node.expire()
    await eventually(async () => (await statusOf(payment)).status === 'confirmed')
    t.alike([(await statusOf(payment)).txHash, await spent()], [txHash, '1'])
    await unfreeze(wallet)
  })

  await t.test('while its replacement is under way', async (t) => {
    const [payment, first] = await misled('2', 1)
    const txHash = node.send(first)
    await frozen()
    node.expire()
    const end = await outcome(payment)
    t.alike([end.status, end.txHash, await spent()], ['confirmed', txHash, '3'])
    await unfreeze(wallet)
  })

  await t.test('after its replacement was paid', async (t) => {
    const [payment, first, second] = await misled('4', 1)
    node.send(second)
    await outcome(payment)
    node.send(first)
    await frozen()
    await noted(wallet, payment, /paid 2 times/)
    t.alike([await spent(), node.balanceOf(payees[0], 'USDT')], ['11', 11_000_000n])
    const closing = (await rowsOf(wallet)).find(({ kind, asset }) => /closing/.test(kind) && asset === 'USDT')
    t.is(closing.balance, '989', 'and the books add up')
  })
})

test('an older journal does not sign again what a later attempt has paid', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, pay, looked } = wallet
  const { dir } = wallet.home
  const sent = drop(node)
  const payment = await pay('1')
  cpSync(dir, `${dir}-copy`, { recursive: true, filter: (path) => !path.endsWith('.sock') })
  node.expire()
  await eventually(() => sent.size === 2)
  node.send([...sent][1])
  const paid = await wallet.outcome(payment)

  await wallet.stop()
  rmSync(dir, { recursive: true })
  renameSync(`${dir}-copy`, dir)
  node.intercept = undefined
  t.ok((await wallet.unlock()).frozen)
  await unfreeze(wallet)
  await looked()
  node.expire()
  const { status, txHash } = await wallet.outcome(payment)
  t.alike([status, txHash, (await wallet.limit('max_per_day')).spent], ['confirmed', paid.txHash, '1'])
  t.is(node.balanceOf(wallet.payees[0], 'USDT'), 1_000_000n)

  const putBack = await copyHome(t, wallet)
  const bills = () => [pay('4'), pay('0.01', wallet.payees[0], { symbol: 'SOL' })]
  await wallet.unlock()
  const lost = await Promise.all(bills().map(async (bill) => wallet.outcome(await bill)))
  await putBack()
  await wallet.unlock()
  await unfreeze(wallet)
  for (const [at, retry] of (await Promise.all(bills())).entries())
    t.ok(isAskedAsLost(retry, lost[at]), 'a retry of a lost payment is asked about')
  t.is((await pay('5')).status, 'submitted')
})

test('an approval finds that an older journal’s card has just been paid', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node } = wallet
  const to = await newAddress()
  const card = await wallet.pay('60', to)
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  const sent = drop(node)
  await wallet.approve(card.id)
  await putBack()
  node.intercept = undefined
  await wallet.unlock()
  const [shown] = await wallet.approvals()
  await wallet.asOwner(async (owner) => {
    node.send([...sent][0])
    await t.exception(approve(owner, shown), /lapsed|nothing was signed/)
  })
  t.is(node.balanceOf(to, 'USDT'), 60_000_000n)
})
