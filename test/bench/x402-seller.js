// The official server and facilitator on the given chain, until standard input ends.
import { once } from 'node:events'
import { JsonRpcProvider, parseEther, toQuantity } from 'ethers'
import { startOfficialSeller } from '../x402/official.js'
import { STRANGER } from '../x402/support.js'
import { benchmark } from './measure.js'

const chain = JSON.parse(process.argv[2])
const node = new JsonRpcProvider(chain.url, chain.chainId, { staticNetwork: true })
const fund = (address, { ETH }) => node.send('anvil_setBalance', [address, toQuantity(parseEther(ETH))])

await benchmark(async (t) => {
  console.log(JSON.stringify(await startOfficialSeller(t, { ...chain, fund }, STRANGER)))
  await once(process.stdin.resume(), 'end')
})
