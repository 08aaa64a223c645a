import test from 'brittle'
import { tokenAccountOf } from '../../shared/families/solana/programs.ts'
import { eventually, rules } from '../support/purser.js'
import { newAddress } from './node.js'
import { startSolanaWallet } from './wallet.js'

const PHRASE = `${'abandon '.repeat(11)}about`

test('Solana, from the first receipt to the sweep', async (t) => {
  const wallet = await startSolanaWallet(t, { phrase: PHRASE })
  const { node, payees, address, pay, outcome } = wallet
  const books = async () =>
    (await wallet.cli(['ledger', 'export', '--money', '--format', 'jsonl'])).stdout
      .trim()
      .split('\n')
      .map(JSON.parse)
  const simulate = (to, more) =>
    wallet.tool('simulate_proposal', {
      type: 'payment',
      chain: 'solana',
      symbol: 'USDT',
      amount: '1',
      confidence: 1,
      to,
      ...more,
    })

  t.is(address, 'HAgk14JpMQLgt6rVgv7cBQFJWFto5Dqxi472uT3DKpqk', "the address is that of Phantom's path")
  const { balances } = await wallet.tool('wallet_balance_all')
  t.alike(
    balances.map(({ symbol, balance }) => `${balance} ${symbol}`),
    ['1000 USDT', '1000 USDC', '2 SOL'],
  )
  await wallet.looked()

  await t.test('rent and the priority fee count as fees', async (t) => {
    node.unitPrice = 1e12
    const paid = await outcome(await pay('1.5', payees[0], { idempotencyKey: 'one' }))
    node.unitPrice = 0
    t.is(paid.status, 'confirmed')
    t.is(node.balanceOf(payees[0], 'USDT'), 1_500_000n)
    const rent = node.balanceOf(tokenAccountOf(payees[0], node.tokens.USDT), 'SOL')
    t.is(Number(paid.feePaid.amount), Number(rent + 205_000n) / 1e9, 'a wild price is capped')
    t.is((await wallet.limit('max_fee_per_day', 'SOL')).spent, paid.feePaid.amount)
    t.ok((await pay('1.5', payees[0], { idempotencyKey: 'one' })).duplicate)
  })

  await t.test('equal payments under one blockhash are each paid', async (t) => {
    let latest
    node.intercept = (method, _, answer) => {
      if (method !== 'getLatestBlockhash') return undefined
      latest ??= answer()
      return latest
    }
    for (const idempotencyKey of ['a', 'b', 'c'])
      t.is((await outcome(await pay('1', payees[0], { idempotencyKey }))).status, 'confirmed')
    node.intercept = undefined
    t.is(node.balanceOf(payees[0], 'USDT'), 4_500_000n)
  })

  await t.test('a batch is paid whole, or not at all', async (t) => {
    const batch = (...payments) =>
      wallet.tool('propose_batch', {
        reason: 'A test',
        confidence: 1,
        payments: payments.map(([amount, symbol, to]) => ({ amount, symbol, to, chain: 'solana' })),
      })
    const paid = await outcome(
      await batch(['2', 'USDC', payees[1]], ['3', 'USDC', payees[1]], ['0.1', 'SOL', payees[2]]),
    )
    t.is(paid.status, 'confirmed')
    t.alike([node.balanceOf(payees[1], 'USDC'), node.balanceOf(payees[2], 'SOL')], [5_000_000n, 100_000_000n])
    const tooMuch = await batch(['0.95', 'SOL', payees[1]], ['0.96', 'SOL', payees[2]])
    t.ok(rules(tooMuch.payments[1]).includes('insufficient_funds'))
    t.is(node.balanceOf(payees[1], 'SOL'), 0n)
  })

  await t.test('a recipient who would lose the funds is refused', async (t) => {
    node.freeze(payees[1], 'USDC')
    const cases = [
      [tokenAccountOf(payees[0], node.tokens.USDT), /token account/],
      [tokenAccountOf(payees[2], node.tokens.USDT), /no key and no account/],
      [node.tokens.USDC, /mint/],
      ['MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr', /a program/],
      [address, /own address/],
      [address.toUpperCase(), /one case/],
      ['0x70997970C51812dc3A010C7d01b50e0d17dc79C8', /EVM address/],
      [payees[1], /frozen/, { symbol: 'USDC' }],
      [payees[1], /opens no address/, { symbol: 'SOL', amount: '0.0001' }],
      [payees[0], /decimal/, { amount: '0.0000001' }],
    ]
    for (const [to, why, more] of cases) {
      const { decision, violations } = await simulate(to, more)
      t.ok(decision === 'block' && violations.some(({ message }) => why.test(message)), `${why}`)
    }
    t.is((await simulate(await newAddress())).decision, 'ask', 'a stranger is asked about')
    const swapped = payees[0].slice(0, 20) + (payees[0][20] === 'a' ? 'A' : 'a') + payees[0].slice(21)
    t.ok(rules(await simulate(swapped)).some((rule) => /lookalike/.test(rule)))
  })

  await t.test('what arrives while it is locked is entered once, and the books add up', async (t) => {
    await wallet.stop()
    await node.fund(address, { USDT: '7' })
    await wallet.unlock()
    await wallet.looked()
    const rows = await books()
    const receipts = rows.filter(({ kind }) => kind === 'receipt')
    t.alike(receipts.map(({ amount, asset }) => `${amount} ${asset}`).sort(), [
      '1000 USDC',
      '1000 USDT',
      '2 SOL',
      '7 USDT',
    ])
    for (const [symbol, decimals] of Object.entries({ USDT: 6, USDC: 6, SOL: 9 })) {
      const closing = rows.find(({ kind, asset }) => /closing/.test(kind) && asset === symbol)
      t.is(Number(closing?.balance), Number(node.balanceOf(address, symbol)) / 10 ** decimals, symbol)
    }
    t.absent((await wallet.status()).frozen)
  })

  await t.test('doctor looks at it', async (t) => {
    const { checks } = (await wallet.cli(['doctor', '--json'])).json
    t.ok(checks.some(({ message }) => message === 'solana answers.'))
  })

  await t.test('a sweep leaves nothing', async (t) => {
    const to = await newAddress()
    const swept = await wallet.cli(['sweep', '--sol-to', to, '--passphrase-stdin', '--json'])
    t.is(swept.code, 0)
    await eventually(() => ['USDT', 'USDC', 'SOL'].every((symbol) => node.balanceOf(address, symbol) === 0n))
    t.is(node.balanceOf(to, 'USDT'), 1_002_500_000n)
  })
})
