import { startSolana } from '../../solana/node.js'
import { callTool } from '../../support/sandbox.js'

/** Solana's real runtime, with USDT and USDC at their mainnet addresses. */
export default async function solana() {
  const node = await startSolana({ ticking: true })
  let address
  return {
    configure({ config }) {
      config.chains.solana = { rpc: [node.url] }
    },
    async walletReady(wallet) {
      const own = await callTool(wallet, 'wallet_address', { chain: 'solana' })
      address ??= own.address
      await node.fund(own.address, { USDT: '100000', USDC: '100000', SOL: '100' })
    },
    describe(description) {
      description.solana = { rpc: node.url, address, tokens: node.tokens }
    },
    stop: node.stop,
  }
}
