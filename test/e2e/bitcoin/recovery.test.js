import { cpSync, rmSync } from 'node:fs'
import { generateMnemonic } from '@scure/bip39'
import { wordlist } from '@scure/bip39/wordlists/english.js'
import { replace, unfreeze } from '../../../app/owner/actions.ts'
import { bitcoinSuite, startBitcoinWallet } from '../../support/bitcoin.js'
import { eventually } from '../../support/purser.js'
import { isAskedAsLost } from '../../support/rollback.js'

await bitcoinSuite('Bitcoin after a crash or a rollback', (node, test) => {
  /** Kills the wallet when it asks for `method`, before or after the server acts on it, and starts it again. */
  async function crashAt(wallet, method, when, action) {
    const reached = new Promise((resolve) => {
      node.electrum.intercept = async (asked, _, answer) => {
        if (asked !== method) return answer()
        if (when === 'after') await answer()
        resolve()
        return new Promise(() => {})
      }
    })
    const acting = action().catch(() => {})
    await reached
    await wallet.kill()
    await acting
    node.electrum.intercept = undefined
    await wallet.unlock()
  }

  test('a kill between any two steps of a payment or a bump, and a retry, pay once', async (t) => {
    const payees = await Promise.all(Array.from({ length: 6 }, () => node.newAddress()))
    const wallet = await startBitcoinWallet(t, node, { payees })
    const speedUp = async (pay) => {
      const { id } = await pay()
      return () => wallet.asOwner((owner) => replace(owner, id, 'speed-up'))
    }
    const mine = async (pay) => (await pay()) && node.mine
    const steps = [
      ['while planning', 'estimatefee', 'after', (pay) => pay],
      ['between the record and the broadcast', 'transaction.broadcast', 'before', (pay) => pay],
      ['between the broadcast and its reply', 'transaction.broadcast', 'after', (pay) => pay],
      ['between a bump’s record and its broadcast', 'transaction.broadcast', 'before', speedUp],
      ['between a bump’s broadcast and its reply', 'transaction.broadcast', 'after', speedUp],
      ['between the block and the settling', 'transaction.get_merkle', 'after', mine],
    ]
    for (const [at, [name, method, when, prepare]] of steps.entries()) {
      const pay = () => wallet.pay('0.1', payees[at], { idempotencyKey: name })
      await crashAt(wallet, method, when, await prepare(pay))
      const retried = await pay()
      t.is(Boolean(retried.duplicate), at > 0, name)
      if (prepare !== mine) await wallet.relayed(retried)
      await node.mine()
      t.is((await wallet.outcome(retried)).status, 'confirmed', name)
      t.is(await node.received(payees[at]), 0.1, name)
    }
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.6')
    t.absent((await wallet.status()).frozen)
  })

  test('a rolled-back store freezes the wallet at unlock, or else before the first Bitcoin spend', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: [] })
    const { dir } = wallet.home
    await wallet.stop()
    cpSync(dir, `${dir}-old`, { recursive: true })
    t.teardown(() => rmSync(`${dir}-old`, { recursive: true }))
    async function rollBack() {
      await wallet.stop()
      rmSync(dir, { recursive: true })
      cpSync(`${dir}-old`, dir, { recursive: true })
      return wallet.unlock()
    }
    await node.fund(wallet.address, '1')
    await wallet.unlock()
    const lost = await wallet.pay('0.1')

    await rollBack()
    await eventually(async () => (await wallet.status()).frozen)
    await node.mine()
    node.electrum.intercept = (method, _, answer) => (method === 'scripthash.subscribe' ? null : answer())
    t.absent((await rollBack()).frozen, 'the server showed no history at unlock')
    const [{ rule, message }] = (await wallet.pay('0.2')).violations
    t.is(rule, 'frozen')
    t.ok(/On bitcoin this wallet's coins were spent/.test(message))

    node.electrum.intercept = undefined
    const { frozenReason } = await wallet.status()
    await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
    t.ok(isAskedAsLost(await wallet.pay('0.1'), lost), 'a retry of the lost payment is asked about')
    t.is((await wallet.pay('0.15')).status, 'submitted')
  })

  test('an imported wallet takes its history as it stands, and a spend elsewhere frees what it ruled out', async (t) => {
    const phrase = generateMnemonic(wordlist)
    const elsewhere = await startBitcoinWallet(t, node, { phrase })
    const earlier = await elsewhere.pay('0.1')
    await node.mine()
    await elsewhere.outcome(earlier)
    const wallet = await startBitcoinWallet(t, node, { phrase, coins: [] })

    node.electrum.intercept = (method, _, answer) =>
      method === 'transaction.broadcast' ? Promise.reject(new Error('not today')) : answer()
    const held = await wallet.pay('0.2')
    t.is(held.status, 'submitted')
    t.ok(/No node has taken it.*not today/.test(held.note))
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.2', 'a refusal releases nothing')
    t.alike(await wallet.entries('transfer.received'), [])
    await wallet.stop()

    node.electrum.intercept = undefined
    await elsewhere.pay('0.3')
    await node.mine()
    await wallet.unlock()
    t.is((await wallet.outcome(held)).status, 'failed')
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0')
    t.ok((await wallet.status()).frozen)
  })
})
