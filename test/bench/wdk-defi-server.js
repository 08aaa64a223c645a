// The baseline: the same contract calls through WDK's account behind an MCP SDK server, with no policy,
// price check or record. WDK's own protocol modules do not run here.
// Usage: node --import tsx wdk-defi-server.js RPC-URL PHRASE

import './tuned-ethers.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { CallToolRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import WDK from '@tetherto/wdk'
import WalletManagerEvm from '@tetherto/wdk-wallet-evm'
import { Contract, Interface, JsonRpcProvider, parseUnits, zeroPadValue } from 'ethers'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { findAsset, KNOWN_CHAINS } from '../../shared/money/assets.ts'

const [url, phrase] = process.argv.slice(2)
const { uniswap, wrappedCoin, aavePool, bridge } = PROTOCOLS[1]
const usdt = findAsset(KNOWN_CHAINS[0], 'USDT').address
const SEND_PARAM = '(uint32,bytes32,uint256,uint256,bytes,bytes,bytes)'
const abi = new Interface([
  'function approve(address,uint256)',
  'function quoteExactInputSingle((address,address,uint256,uint24,uint160)) view returns (uint256)',
  'function exactInputSingle((address,address,uint24,address,uint256,uint256,uint160))',
  'function supply(address,uint256,address,uint16)',
  'function withdraw(address,uint256,address)',
  `function quoteSend(${SEND_PARAM},bool) view returns (uint256)`,
  `function send(${SEND_PARAM},(uint256,uint256),address)`,
])

const node = new JsonRpcProvider(url, 1, { staticNetwork: true, cacheTimeout: -1, batchStallTime: 0 })
const account = await new WDK(phrase)
  .registerWallet('ethereum', WalletManagerEvm, { provider: url, chainId: 1 })
  .getAccount('ethereum', 0)
const own = await account.getAddress()

// WDK reuses a nonce that it read within the last 250 ms, so they are counted here.
let nonce = await node.getTransactionCount(own)
const send = (to, name, args, value = 0n) =>
  account.sendTransaction({ to, value, nonce: nonce++, data: abi.encodeFunctionData(name, args) })

/** WDK estimates each call, so the allowance must be mined first. */
async function allow(spender, units) {
  const { hash } = await send(usdt, 'approve', [spender, units])
  while (!(await node.getTransactionReceipt(hash)));
}

const actions = {
  async swap(units) {
    const quoter = new Contract(uniswap.quoter, abi, node)
    const quote = async (fee) => ({
      fee,
      out: await quoter.quoteExactInputSingle([usdt, wrappedCoin, units, fee, 0]).catch(() => 0n),
    })
    const [{ fee, out }] = (await Promise.all([100, 500, 3000, 10_000].map(quote))).sort((a, b) =>
      Number(b.out - a.out),
    )
    await allow(uniswap.router, units)
    return send(uniswap.router, 'exactInputSingle', [
      [usdt, wrappedCoin, fee, own, units, (out * 995n) / 1000n, 0],
    ])
  },
  async deposit(units) {
    await allow(aavePool, units)
    return send(aavePool, 'supply', [usdt, units, own, 0])
  },
  withdraw: (units) => send(aavePool, 'withdraw', [usdt, units, own]),
  async bridge(units) {
    const param = [PROTOCOLS[42161].bridge.endpointId, zeroPadValue(own, 32), units, units, '0x', '0x', '0x']
    const fee = await new Contract(bridge.contracts.USDT, abi, node).quoteSend(param, false)
    await allow(bridge.contracts.USDT, units)
    return send(bridge.contracts.USDT, 'send', [param, [fee, 0], own], fee)
  },
}

const mcp = new McpServer({ name: 'wdk', version: '1' })
mcp.registerTool('swap', {}, () => ({ content: [] }))
mcp.server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const { hash } = await actions[params.name](parseUnits(params.arguments.amount, 6))
  return { content: [{ type: 'text', text: hash }] }
})
await mcp.connect(new StdioServerTransport())
