import { existsSync } from 'node:fs'
import test from 'brittle'
import { JsonRpcProvider } from 'ethers'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { BITCOIND } from '../support/bitcoind.js'
import { callTool, startSandbox } from '../support/sandbox.js'

test.configure({ timeout: 300_000 })

test('the full sandbox has every protocol at its mainnet address, and a wallet for each peer', async (t) => {
  const sandbox = await startSandbox(t, ['--peers', '2'], { full: true })
  for (const [chainId, protocols] of Object.entries(PROTOCOLS)) {
    const { rpc } = Object.values(sandbox.chains).find((chain) => chain.chainId === Number(chainId))
    const node = new JsonRpcProvider(rpc, Number(chainId), { staticNetwork: true })
    const addresses = JSON.stringify(protocols).match(/0x\w{40}/g)
    const codes = await Promise.all(addresses.map((address) => node.getCode(address)))
    t.absent(codes.includes('0x'), `chain ${chainId}`)
    node.destroy()
  }

  const wallets = [sandbox, ...sandbox.peers]
  t.is(new Set(wallets.map(({ address }) => address)).size, 2)
  for (const wallet of wallets) {
    t.is((await callTool(wallet, 'wallet_balance', { chain: 'plasma', symbol: 'USDT' })).balance, '100000')
  }
  if (BITCOIND) {
    const { address } = await callTool(sandbox.peers[0], 'wallet_address', { chain: 'bitcoin' })
    const payment = { amount: '0.0005', symbol: 'BTC', chain: 'bitcoin', to: address }
    const asked = await callTool(sandbox, 'propose_payment', { ...payment, reason: 'A test', confidence: 1 })
    t.is(asked.status, 'pending_approval', 'BTC is there and has a limit, and only the recipient is in doubt')
  }
  t.is(await sandbox.stop(), 0)
  t.absent(wallets.some(({ home }) => existsSync(home)))
})
