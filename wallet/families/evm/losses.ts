// Recipients that are sure to lose what they are sent.
import { type Asset, KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import { chainsOf } from '../../core/wallet.ts'
import { method } from './contracts.ts'
import type { Evm } from './evm.ts'
import { isRevert } from './rpc/node.ts'
import { readContract } from './rpc/reads.ts'

/** Below this lie the zero address, the precompiles and 0x…dEaD. Nobody holds their keys. */
const FIRST_ORDINARY_ADDRESS = 0x10000n

/** How Ethereum's USDT, Tether's later tokens and USDC tell whether their issuer has frozen an address. */
const BLACKLIST_CALLS = ['isBlackListed(address)', 'isBlocked(address)', 'isBlacklisted(address)'].map(method)

/** The one of those that a token has answered. */
const blacklistCalls = new WeakMap<Asset, (typeof BLACKLIST_CALLS)[number]>()

async function isBlacklisted(evm: Evm, asset: Asset, token: string, to: string): Promise<boolean> {
  const known = blacklistCalls.get(asset)
  const answers = (known ? [known] : BLACKLIST_CALLS).map(async (call) => {
    const answer = await readContract(evm.node(), token, call(to)).catch((error) =>
      isRevert(error) ? '0x' : Promise.reject(error),
    )
    if (answer === '0x') return false
    blacklistCalls.set(asset, call)
    return BigInt(answer) === 1n
  })
  return (await Promise.all(answers)).includes(true)
}

export async function readLosses(evm: Evm, asset: Asset, to: string): Promise<Violation[]> {
  const lost = (what: string): Violation[] => [
    block('invalid_recipient', `${to} is ${what}, and what is sent there is lost.`),
  ]
  if (BigInt(to) < FIRST_ORDINARY_ADDRESS)
    return lost(BigInt(to) === 0n ? 'the zero address' : 'a burn or system address')
  for (const { name, tokens } of [evm.chain, ...chainsOf(evm.wallet), ...KNOWN_CHAINS]) {
    const token = tokens.find(({ address }) => address === to)
    if (token) return lost(`the ${token.symbol} token's own contract on ${name}`)
  }
  if (!asset.address || !(await isBlacklisted(evm, asset, asset.address, to))) return []
  const message = `${to} is on the blacklist of ${asset.symbol}'s issuer, so it could never move what it is sent.`
  return [block('blacklisted_recipient', message)]
}
