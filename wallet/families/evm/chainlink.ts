import { hasCode, PurserError } from '../../../shared/errors.ts'
import { type Feed, PROTOCOLS } from '../../../shared/families/evm/protocols.ts'
import { ONE } from '../../../shared/money/amount.ts'
import type { PriceFeeds } from '../../core/wallet.ts'
import { askContract, method } from './contracts.ts'
import type { Evm } from './evm.ts'
import { readHead } from './fees.ts'

const LATEST_ROUND = method('latestRoundData()')()
const DECIMALS = method('decimals()')()
/** A feed starts its update when the heartbeat has run out, so the update lands a little later. */
const LATENESS_SECONDS = 300
/** Chainlink's own example waits this long after an L2's sequencer is back, for the feeds to catch up. */
const SEQUENCER_GRACE_SECONDS = 3600

async function readRound(evm: Evm, address: string) {
  const types = ['uint80', 'int256', 'uint256', 'uint256'] as const
  const [, answer, startedAt, updatedAt] = await askContract(
    evm,
    { name: 'Chainlink feed', address },
    LATEST_ROUND,
    types,
  )
  return { answer, startedAt: Number(startedAt), updatedAt: Number(updatedAt) }
}

const knownDecimals = new Map<string, bigint>()

/** Most dollar feeds have 8, and some 18, such as XPL's. */
async function readDecimals(evm: Evm, address: string): Promise<bigint> {
  const key = `${evm.chain.chainId} ${address}`
  const decimals =
    knownDecimals.get(key) ??
    (await askContract(evm, { name: 'Chainlink feed', address }, DECIMALS, ['uint256']))[0]
  if (decimals === 0n || decimals > 18n) {
    const message = `The price feed at ${address} on ${evm.chain.name} has ${decimals} decimals.`
    throw new PurserError('no_contract', message, "Check the chain's RPC URL in config.json.")
  }
  knownDecimals.set(key, decimals)
  return decimals
}

/** An asset's price in dollars, unless its feed is missing, broken or stale. It fails if the chain is down. */
async function readFeed(evm: Evm, { address, heartbeat }: Feed): Promise<bigint | undefined> {
  const { wallet, chain } = evm
  const sequencerFeed = PROTOCOLS[chain.chainId]?.sequencerFeed
  try {
    const [head, { answer, updatedAt }, decimals, sequencer] = await Promise.all([
      readHead(evm),
      readRound(evm, address),
      readDecimals(evm, address),
      sequencerFeed === undefined ? undefined : readRound(evm, sequencerFeed),
    ])
    // The clock exposes a node that has stopped, and the block a clock that was set back. A sandbox's
    // chains stand still whenever they are not used.
    const now = Math.max(head.timestamp, wallet.keys.sandbox ? 0 : wallet.clock.now() / 1000)
    const sequenced =
      !sequencer ||
      (sequencer.answer === 0n &&
        sequencer.startedAt > 0 &&
        head.timestamp - sequencer.startedAt > SEQUENCER_GRACE_SECONDS)
    return sequenced && answer > 0n && now - updatedAt <= heartbeat + LATENESS_SECONDS
      ? (answer * ONE) / 10n ** decimals
      : undefined
  } catch (error) {
    if (hasCode(error, 'no_contract', 'node_refused')) return undefined
    throw error
  }
}

export function feedsOf(evm: Evm): PriceFeeds {
  const feeds = new Map(Object.entries(PROTOCOLS[evm.chain.chainId]?.feeds ?? {}))
  const symbols = [...feeds.keys()]
  // A daily limit in dollars opens every priced asset, and an upgrade must not open USDC that was added by hand.
  const first = symbols.filter((symbol) => symbol !== 'USDC')
  return {
    symbols: () => (evm.wallet.policies.current().sealed.settings.presets ? symbols : first),
    async read(symbol) {
      const feed = feeds.get(symbol)
      return feed && readFeed(evm, feed)
    },
  }
}
