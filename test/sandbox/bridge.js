import { zeroPadValue } from 'ethers'
import { OPERATOR } from '../../app/sandbox/operator.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { coinOf, unitsWorth } from './assets.js'
import { artifact, deploy, ownArtifact } from './contract.js'

export const ENDPOINT = '0x0000000000000000000000000000000000001a7e'
export const MESSAGE_LIBRARY = '0x0000000000000000000000000000000000001a7f'

const FEE_DOLLARS = 0.1
const SEND = 1
// Options of type 3 that give lzReceive 80,000 gas. With them enforced, a sender needs none of its own.
const ENFORCED_OPTIONS = '0x00030100110100000000000000000000000000013880'

const layerZero = (path) => artifact(`@layerzerolabs/lz-evm-protocol-v2/artifacts/contracts/${path}.json`)

export const endpointArtifact = () => layerZero('EndpointV2.sol/EndpointV2')
export const libraryArtifact = () => layerZero('messagelib/SimpleMessageLib.sol/SimpleMessageLib')

/** One chain's end of the bridges, with every other chain as its peer. `startRelayer` joins the ends. */
export async function deployBridge(chain) {
  const { endpointId, contracts } = PROTOCOLS[chain.chainId].bridge
  const others = Object.values(PROTOCOLS)
    .map(({ bridge }) => bridge)
    .filter((other) => other.endpointId !== endpointId)

  const endpoint = await deploy(chain, endpointArtifact(), [endpointId, OPERATOR], ENDPOINT)
  const library = await deploy(chain, libraryArtifact(), [ENDPOINT, OPERATOR], MESSAGE_LIBRARY)
  await library.send('setMessagingFee', unitsWorth(FEE_DOLLARS, { symbol: coinOf(chain), decimals: 18 }), 0)
  await endpoint.send('registerLibrary', MESSAGE_LIBRARY)
  for (const other of others) {
    await endpoint.send('setDefaultSendLibrary', other.endpointId, MESSAGE_LIBRARY)
    await endpoint.send('setDefaultReceiveLibrary', other.endpointId, MESSAGE_LIBRARY, 0)
  }

  const locks = chain.name === 'ethereum'
  for (const [symbol, address] of Object.entries(contracts)) {
    const code = ownArtifact('Bridges', locks ? 'LockingBridge' : 'MintingBridge')
    const bridge = await deploy(chain, code, [chain.tokens[symbol], ENDPOINT], address)
    // What Ethereum holds for the tokens that circulate elsewhere.
    if (locks) await chain.fund(address, { [symbol]: '1000000000' })
    for (const other of others.filter((each) => symbol in each.contracts)) {
      await bridge.send('setPeer', other.endpointId, zeroPadValue(other.contracts[symbol], 32))
      await bridge.send('setEnforcedOptions', [[other.endpointId, SEND, ENFORCED_OPTIONS]])
    }
  }
}
