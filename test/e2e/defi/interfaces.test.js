import test from 'brittle'
import { Contract, JsonRpcProvider } from 'ethers'
import { startRelayer } from '../../sandbox/relayer.js'
import { startTrader, TRADING } from '../../support/defi.js'
import { overHttp } from '../../support/mcp.js'
import { startSandbox } from '../../support/sandbox.js'

test.configure({ timeout: 240_000 })

test('in the sandbox an MCP client swaps, lends, withdraws and bridges', async (t) => {
  const { url, agentToken, address, chains } = await startSandbox(t, [], { full: true })
  const client = await overHttp(t, `${url}/mcp/remote`, agentToken)
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent
  async function run(type, args) {
    const all = { amount: '10', symbol: 'USDT', confidence: 0.9, ...args }
    t.ok((await call('simulate_proposal', { type, ...all })).wouldApprove, `${type} would be approved`)
    const { id } = await call(`propose_${type}`, { ...all, reason: 'Rebalancing' })
    const ended = await call('proposal_status', { id, waitSeconds: 30 })
    t.is(ended.status, 'confirmed', ended.action.summary)
    return ended
  }
  async function held(chain, symbol) {
    const node = new JsonRpcProvider(chains[chain].rpc, chains[chain].chainId, { staticNetwork: true })
    const token = new Contract(
      chains[chain].tokens[symbol],
      ['function balanceOf(address) view returns (uint256)'],
      node,
    )
    return Number((await token.balanceOf(address).finally(() => node.destroy())) - 100_000_000_000n) / 1e6
  }

  const { received } = await run('swap', { toSymbol: 'XAUT', chain: 'polygon' })
  t.alike([await held('polygon', 'USDT'), await held('polygon', 'XAUT')], [-10, Number(received.amount)])
  await run('yield', { chain: 'plasma', protocol: 'aave', action: 'deposit' })
  t.is(await held('plasma', 'USDT'), -10)
  await run('yield', { chain: 'plasma', protocol: 'aave', action: 'withdraw', amount: 'all' })
  t.ok((await held('plasma', 'USDT')) >= 0)
  await run('bridge', { fromChain: 'ethereum', toChain: 'arbitrum' })
  t.alike([await held('ethereum', 'USDT'), await held('arbitrum', 'USDT')], [-10, 10])
  await run('bridge', { fromChain: 'stable', toChain: 'ethereum' })
  t.alike([await held('stable', 'USDT'), await held('ethereum', 'USDT')], [-10, 0])
  t.is((await call('wallet_balance_all', {})).rates.length, 9)
})

test('the commands swap, bridge and lend, and show the quote, the position and what arrived', async (t) => {
  const limits = [...TRADING, 'type: ask_above, symbol: USDT, amount: 100']
  const wallet = await startTrader(t, { chains: ['ethereum', 'arbitrum'], limits })
  startRelayer(t, wallet.chains)
  const run = async (words) => (await wallet.cli(words.split(' '))).stdout

  t.ok(
    /Arrived +0\.00\d+ XAUT \(\$39\.9\d\)/.test(await run('swap 40 USDT --to XAUT --chain ethereum --wait')),
  )
  t.ok(/Arrived +5 USDT .* on arbitrum/.test(await run('bridge 5 USDT --from ethereum --to arbitrum --wait')))
  t.ok(/^Confirmed: Deposit/.test(await run('yield deposit 25 USDT --chain ethereum --wait')))
  t.ok(/ethereum +USDT +aave +4\.\d\d% +25\S* +\$25\.00/.test(await run('balance')))
  t.ok(/^Confirmed: Withdraw all/.test(await run('yield withdraw all USDT --chain ethereum --wait')))

  await run('swap 400 USDT --to ETH --chain ethereum')
  const card = await run('approvals')
  for (const line of [
    /400 USDT \(\$400\.00\)/,
    /at least 0\.159\d+ ETH \(\$39/,
    /Fee +at most .* ETH \(\S*\$/,
    /0\.05% pool/,
  ]) {
    t.ok(line.test(card), `${line}`)
  }
})
