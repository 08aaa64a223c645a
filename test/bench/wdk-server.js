// The baseline: WDK's own transfer() behind an MCP SDK server, with no policy and no record.
// Usage: node wdk-server.js RPC-URL TOKEN PHRASE
import './tuned-ethers.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { CallToolRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import WDK from '@tetherto/wdk'
import WalletManagerEvm from '@tetherto/wdk-wallet-evm'
import { parseUnits } from 'ethers'

const [provider, token, phrase] = process.argv.slice(2)
const account = await new WDK(phrase)
  .registerWallet('ethereum', WalletManagerEvm, { provider, chainId: 1 })
  .getAccount('ethereum', 0)

const mcp = new McpServer({ name: 'wdk', version: '1' })
mcp.registerTool('transfer', {}, () => ({ content: [] }))
mcp.server.setRequestHandler(CallToolRequestSchema, async ({ params: { arguments: args } }) => {
  const { hash } = await account.transfer({ token, recipient: args.to, amount: parseUnits(args.amount, 6) })
  return { content: [{ type: 'text', text: hash }] }
})
await mcp.connect(new StdioServerTransport())
