// Solana's own faults: transactions that are dropped, blockhashes that expire, and nodes that cannot tell.
import { cpSync, rmSync } from 'node:fs'
import test from 'brittle'
import { startSolanaWallet } from '../solana/wallet.js'
import { eventually } from '../support/purser.js'

test('a Solana payment is made once, whatever is dropped, expires or is killed', async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, payees, pay, outcome, statusOf, looked } = wallet
  const paid = () => Number(node.balanceOf(payees[0], 'USDT')) / 1e6
  const spent = async () => Number((await wallet.limit('max_per_day')).spent)

  /** Has the node take each transaction and lose it. Returns the distinct ones that it was sent. */
  function drop(otherwise) {
    const sent = new Set()
    node.intercept = (method, params, answer) =>
      method === 'sendTransaction' ? sent.add(params[0]) && 'taken' : otherwise?.(method, params, answer)
    return sent
  }

  await t.test('a dropped one is sent again as it is, through a kill', async (t) => {
    drop()
    const payment = await pay('1')
    await wallet.kill()
    node.intercept = undefined
    await wallet.unlock()
    const { status, txHash } = await outcome(payment)
    t.alike([status, txHash, paid()], ['confirmed', payment.txHash, 1])
  })

  await t.test('one that landed unseen is not signed again after its blockhash has expired', async (t) => {
    const sent = drop()
    const payment = await pay('2')
    await wallet.kill()
    node.send([...sent][0])
    node.expire()
    await wallet.unlock()
    t.alike([(await outcome(payment)).status, sent.size, paid()], ['confirmed', 1, 3])
  })

  await t.test('an expired one is signed again, but only on proof', async (t) => {
    const sent = drop()
    const payment = await pay('3')
    node.holdsFinality = true
    node.expire()
    await looked()
    t.is(sent.size, 1, 'not while the blocks past its expiry are not finalized')

    node.firstSlot = node.slot()
    node.holdsFinality = false
    node.advance()
    await looked()
    t.is(sent.size, 1, 'not on the word of a node that has dropped those blocks')
    t.is(await spent(), 6, 'and it still counts')

    node.firstSlot = 0
    await eventually(() => sent.size === 2)
    node.expire()
    await eventually(() => sent.size === 3)
    node.send([...sent][2])
    t.alike([(await outcome(payment)).status, paid(), await spent()], ['confirmed', 6, 6])
  })

  await t.test(
    'after a restart it is not signed again, and fails once every earlier blockhash has expired',
    async (t) => {
      const sent = drop()
      const payment = await pay('4')
      await wallet.kill()
      node.expire()
      await wallet.unlock()
      await looked()
      t.is(await spent(), 10)
      node.expire()
      const { status, note } = await outcome(payment)
      t.alike([status, sent.size, await spent()], ['failed', 1, 6])
      t.ok(/before the last unlock is not signed again/.test(note))
    },
  )

  await t.test('it is given up after three attempts', async (t) => {
    const sent = drop()
    const payment = await pay('4')
    for (const attempts of [2, 3]) {
      node.expire()
      await eventually(() => sent.size === attempts)
    }
    node.expire()
    t.alike([(await outcome(payment)).status, paid(), await spent()], ['failed', 6, 6])
  })

  await t.test('a cancelled one stays reserved until it has expired', async (t) => {
    const sent = drop()
    const payment = await pay('5')
    t.is((await wallet.cli(['cancel', payment.id, '--passphrase-stdin', '--json'])).code, 0)
    t.alike([(await statusOf(payment)).status, await spent()], ['submitted', 11])
    node.expire()
    t.alike([(await outcome(payment)).status, sent.size, await spent()], ['failed', 1, 6])
  })

  await t.test('a node that is down, or of another cluster, is named', async (t) => {
    node.intercept = undefined
    node.beforeAnswer = () => Promise.reject(new Error('down'))
    await t.exception(pay('6'), /No node of solana answers/)
    await wallet.stop()
    node.beforeAnswer = undefined
    node.intercept = (method) =>
      method === 'getGenesisHash' ? 'EtWTRABZaYq6iMfeYKouRu166VU2xqa1' : undefined
    await wallet.unlock()
    await t.exception(pay('6'), /another cluster/)
    node.intercept = undefined
  })

  await t.test('an older copy of the store freezes the wallet', async (t) => {
    const { dir } = wallet.home
    t.absent((await wallet.status()).frozen)
    await wallet.stop()
    cpSync(dir, `${dir}-copy`, { recursive: true })
    await wallet.unlock()
    await outcome(await pay('7'))
    await wallet.stop()
    rmSync(dir, { recursive: true })
    cpSync(`${dir}-copy`, dir, { recursive: true })
    rmSync(`${dir}-copy`, { recursive: true })
    await wallet.unlock()
    const again = await pay('7')
    t.ok(again.violations.some(({ message }) => /On solana this wallet signed/.test(message)))
    t.alike([again.status, paid()], ['rejected', 13])
  })
})
