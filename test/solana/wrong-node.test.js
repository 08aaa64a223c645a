// A Solana payment is signed again on a node's word, so a wrong node could have it paid twice.
import { cpSync, rmSync } from 'node:fs'
import test from 'brittle'
import { eventually } from '../support/purser.js'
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

test('a wrong node is not believed against a right one', async (t) => {
  const wallet = await startSolanaWallet(t, { paths: ['/wrong', '/right'] })
  const { node, payees, pay, outcome, statusOf, looked } = wallet
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const paid = () => node.balanceOf(payees[0], 'USDT')
  await looked()

  await t.test('that a blockhash has expired unused', async (t) => {
    const sent = new Set()
    node.intercept = (method, params, answer, path) => {
      if (method === 'sendTransaction') return sent.add(params[0]) && 'taken'
      return path === '/wrong' ? denying(method, answer) : undefined
    }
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
})

test('a transaction that lands after every node called it expired freezes the wallet', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, pay, looked } = wallet
  await looked()
  const sent = new Set()
  node.intercept = (method, params, answer) =>
    method === 'sendTransaction' ? sent.add(params[0]) && 'taken' : denying(method, answer)
  t.is((await wallet.outcome(await pay('1'))).status, 'failed')
  node.intercept = undefined
  node.send([...sent][0])
  await eventually(async () => (await wallet.status()).frozen)
  t.ok(/had shown as expired/.test((await wallet.status()).frozenReason))
})

test('an older journal does not sign again what a later attempt has paid', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, pay, looked } = wallet
  const { dir } = wallet.home
  t.teardown(() => rmSync(`${dir}-copy`, { recursive: true }))
  const sent = new Set()
  node.intercept = (method, [raw]) => (method === 'sendTransaction' ? sent.add(raw) && 'taken' : undefined)
  const payment = await pay('1')
  cpSync(dir, `${dir}-copy`, { recursive: true, filter: (path) => !path.endsWith('.sock') })
  node.expire()
  await eventually(() => sent.size === 2)
  node.send([...sent][1])
  const paid = await wallet.outcome(payment)

  await wallet.stop()
  rmSync(dir, { recursive: true })
  cpSync(`${dir}-copy`, dir, { recursive: true })
  node.intercept = undefined
  t.ok((await wallet.unlock()).frozen)
  await wallet.cli(['unfreeze', '--passphrase-stdin'])
  await looked()
  node.expire()
  const { status, txHash } = await wallet.outcome(payment)
  t.alike([status, txHash, (await wallet.limit('max_per_day')).spent], ['confirmed', paid.txHash, '1'])
  t.is(node.balanceOf(wallet.payees[0], 'USDT'), 1_000_000n)
})
