// One wallet of the full sandbox does everything that it can, and then leaves.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import test from 'brittle'
import { parseAmount } from '../../shared/money/amount.ts'
import { LISTING } from '../market/support.js'
import { eventually, policyWith, purser, recipient } from '../support/purser.js'
import { callTool, startSandbox } from '../support/sandbox.js'

const NEW_WALLET = recipient(50)
const LIMITS = [
  ...['USDT', 'ETH'].map((symbol) => `type: max_per_day, symbol: ${symbol}, amount: 1000`),
  'type: max_unvouched_per_day, symbol: USDT, amount: 10',
  'type: max_per_day, symbol: BTC, amount: 1',
]

test('after every kind of action and a sweep, the books add up and only dust is left', {
  timeout: 480_000,
}, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'purser-'))
  t.teardown(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, 'policy.yaml'), policyWith(LIMITS))
  const sandbox = await startSandbox(t, ['--peers', '2', '--policy', join(folder, 'policy.yaml')], {
    full: true,
  })
  const {
    bitcoin,
    peers: [peer],
  } = sandbox
  const tool = (name, args) => callTool(sandbox, name, args)
  const cli = (...args) =>
    purser([...args, '--home', sandbox.home, '--passphrase-stdin'], { input: sandbox.passphrase })
  const exported = (...args) => cli('ledger', 'export', '--money', ...args)
  const rows = async () =>
    (await exported('--format', 'jsonl')).stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line))

  async function confirms(proposing) {
    const { id, action } = await proposing
    t.is((await tool('proposal_status', { id, waitSeconds: 45 })).status, 'confirmed', action.summary)
  }
  const usdt = { symbol: 'USDT', chain: 'ethereum', reason: 'A test', confidence: 1 }
  const propose = (type, args) => confirms(tool(`propose_${type}`, { ...usdt, ...args }))

  /** What the books leave unexplained of each balance: its opening figure, if they are right. */
  async function unexplained() {
    const { balances } = await tool('wallet_balance_all')
    const left = Object.fromEntries(
      balances.map(({ chain, symbol, balance }) => [`${chain} ${symbol}`, parseAmount(balance)]),
    )
    for (const { chain, asset, direction, amount, fee, feeAsset } of await rows()) {
      left[`${chain} ${asset}`] -= parseAmount(amount) * (direction === 'in' ? 1n : -1n)
      // The local Stable keeps its gas apart from its token.
      if (feeAsset && chain !== 'stable') left[`${chain} ${feeAsset}`] += parseAmount(fee)
    }
    return Object.entries(left)
      .map(([key, amount]) => `${key} ${amount}`)
      .join('\n')
  }
  if (bitcoin) await eventually(async () => (await rows()).some(({ asset }) => asset === 'BTC'), 60_000)
  const opening = await unexplained()
  async function booksAddUp(when) {
    await eventually(async () => (await unexplained()) === opening, 90_000).catch(() => {})
    t.is(await unexplained(), opening, when)
  }

  await propose('payment', { amount: '5', to: recipient(0), reason: '=SUM(A1:A9)' })
  await propose('payment', { amount: '0.01', to: recipient(1), symbol: 'ETH' })
  await propose('swap', { amount: '100', toSymbol: 'ETH' })
  await propose('swap', { amount: '0.1', symbol: 'ETH', toSymbol: 'XAUT' })
  await propose('yield', { amount: '200', protocol: 'aave', action: 'deposit' })
  await propose('yield', { amount: '50', protocol: 'aave', action: 'withdraw' })
  await propose('bridge', { amount: '30', fromChain: 'ethereum', toChain: 'arbitrum' })
  await confirms(tool('x402_fetch', { url: sandbox.x402.url }).then(({ payment }) => payment))
  if (bitcoin)
    await confirms(
      cli('send', '0.5', 'BTC', '--to', bitcoin.payee, '--chain', 'bitcoin', '--json').then(
        ({ json }) => json,
      ),
    )

  const listing = await callTool(peer, 'swarm_announce', LISTING)
  const on = (who, name, args) =>
    eventually(() =>
      callTool(who, name, { announcementId: listing.announcementId, ...args }).catch(() => false),
    )
  await on(sandbox, 'swarm_bid', { price: '3', symbol: 'USDT', reason: 'A bid' })
  await on(peer, 'swarm_accept_bid')
  await on(peer, 'swarm_deliver_result', { result: 'The goods' })
  await eventually(async () => (await on(sandbox, 'swarm_room_state')).status === 'settled')

  await cli('lock')
  for (const symbol of ['USDT', 'ETH']) {
    const send = [
      'send',
      '7',
      symbol,
      '--to',
      sandbox.address,
      '--chain',
      'ethereum',
      '--home',
      peer.home,
      '--passphrase-stdin',
    ]
    t.is((await purser(send, { input: peer.passphrase })).code, 0)
  }
  await cli('unlock')
  await booksAddUp('with what arrived while it was locked')

  if (bitcoin) {
    const closing = async () => (await rows()).find(({ id }) => id === 'closing-balance-bitcoin-BTC')?.balance
    t.is(
      await eventually(closing),
      (await tool('wallet_balance', { chain: 'bitcoin', symbol: 'BTC' })).balance,
    )
  }

  const rent = (await rows()).find(({ counterpartyName }) => counterpartyName === 'Payee 0')
  t.alike([rent.agent, rent.amount, rent.usd], ['agent', '5', '5'])
  const today = rent.time.slice(0, 10)
  t.ok((await exported('--from', today, '--to', today)).stdout.includes(",'=SUM(A1:A9),"))
  t.is((await exported('--to', '2020-01-01')).stdout.trim().split('\n').length, 1, 'only the header')
  t.is((await exported('--from', '01/02/2027')).code, 2)

  t.is(
    (await cli('sweep', '--to', sandbox.chains.ethereum.tokens.USDT, '--json')).json.error.code,
    'invalid_recipient',
  )
  t.ok(/own address/.test((await cli('sweep', '--to', sandbox.address, '--json')).json.error.message))
  const { code, json } = await cli(
    'sweep',
    '--to',
    NEW_WALLET,
    ...(bitcoin ? ['--btc-to', bitcoin.payee] : []),
    '--json',
  )
  t.is(code, 0, JSON.stringify(json.left))
  t.ok(/^Withdraw/.test(json.steps[0].summary))
  await booksAddUp('also after the sweep')
  const { balances, positions } = await tool('wallet_balance_all')
  t.alike(
    balances.filter(({ balance }) => Number(balance) > 0.001),
    [],
  )
  t.alike(positions, [])
  const again = await cli('sweep', '--to', NEW_WALLET, '--json')
  t.is(again.code, 0, 'dust that cannot pay its own fee fails no later sweep')
})
