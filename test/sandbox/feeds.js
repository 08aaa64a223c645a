import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { PRICES } from './assets.js'
import { contractAt, deploy, ownArtifact } from './contract.js'

const answerOf = (dollars) => BigInt(Math.round(dollars * 1e8))

export async function deployFeeds(chain) {
  for (const [symbol, { address }] of Object.entries(PROTOCOLS[chain.chainId].feeds)) {
    await deploy(chain, ownArtifact('PriceFeed'), [answerOf(PRICES[symbol])], address)
  }
  const { sequencerFeed } = PROTOCOLS[chain.chainId]
  if (!sequencerFeed) return
  await deploy(chain, ownArtifact('PriceFeed'), [0], sequencerFeed)
  await setSequencer(chain, { up: true, seconds: 86_400 })
}

/** An L2's sequencer has been up, or down, for so many seconds. */
export async function setSequencer(chain, { up, seconds }) {
  const feed = contractAt(chain, PROTOCOLS[chain.chainId].sequencerFeed, ownArtifact('PriceFeed').abi)
  await feed.send('set', up ? 0 : 1)
  await feed.send('setAge', seconds)
}

export function feedOf(chain, symbol) {
  const feed = PROTOCOLS[chain.chainId].feeds[symbol]
  return feed && contractAt(chain, feed.address, ownArtifact('PriceFeed').abi)
}

/** Does nothing on a chain that has no feed for the asset. */
export const setFeedPrice = (chain, symbol, dollars) => feedOf(chain, symbol)?.send('set', answerOf(dollars))

/** From now on the feed's last update lies so many seconds before the block. It starts at 0. */
export const setFeedAge = (chain, symbol, seconds) => feedOf(chain, symbol)?.send('setAge', seconds)
