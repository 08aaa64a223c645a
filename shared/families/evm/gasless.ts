import * as v from 'valibot'
import type { Asset, Chain } from '../../money/assets.ts'
import { Nothing, text } from '../../schema.ts'

/** ERC-4337's EntryPoint v0.8, which has this address on every chain. */
export const ENTRY_POINT = '0x4337084D9E255Ff0702461CF8895CE9E3b5Ff108'

/**
 * Simple7702Account, from the authors of ERC-4337: the only code that the wallet delegates to. It has no
 * owner, storage or upgrade, and obeys nothing but the wallet's own key.
 */
export const DELEGATE = '0xe6Cae83BdE06E4c305530e199D7217f42808555B'

/** The code of an account that has delegated to it (EIP-7702). */
export const DELEGATED_CODE = `0xef0100${DELEGATE.slice(2).toLowerCase()}`

/** What a fee can be paid in, in order of preference. */
export const FEE_TOKENS: readonly string[] = ['USDC', 'USDT']

/** The chains on which Candide's public endpoint, which needs no key, takes one of those. */
const SERVED_CHAIN_IDS = [1, 137, 42161, 8453, 9745, 11155111, 84532]

export const defaultBundler = (chainId: number): string | undefined =>
  SERVED_CHAIN_IDS.includes(chainId) ? `https://api.candide.dev/public/v4/${chainId}` : undefined

/** Where the gas coin is itself such a token, as on Stable, there are none. */
export function feeTokensOf({ tokens, coin }: Chain): Required<Asset>[] {
  if (FEE_TOKENS.includes(coin.symbol)) return []
  return FEE_TOKENS.flatMap((wanted) =>
    tokens.flatMap(({ symbol, address, decimals }) =>
      symbol === wanted && address ? { symbol, address, decimals } : [],
    ),
  )
}

/** What this chain's fees can be paid in, as it is set now. */
export const feeSymbolsOf = (chain: Chain): string[] =>
  [chain.coin, ...(chain.gasless ? feeTokensOf(chain) : [])].map(({ symbol }) => symbol)

/** The URL that a chain's "gasless" setting stands for. `refuse` makes the error for one that cannot work. */
export function bundlerFor(chain: Chain, setting: true | string, refuse: (why: string) => Error): string {
  if (feeTokensOf(chain).length === 0)
    throw refuse(`${chain.name} has no ${FEE_TOKENS.join(' or ')} beside its gas coin to pay fees in`)
  const url = setting === true ? defaultBundler(chain.chainId) : setting
  if (url === undefined) throw refuse(`${chain.name} has no default bundler, so it takes the URL of one`)
  if (/^https?:\/\/\S+$/i.test(url) && URL.canParse(url)) return url
  throw refuse(`the bundler of ${chain.name} takes an http or https URL`)
}

/** The owner's request to make the address a plain account again. */
export const UndelegateRequest = v.object({ type: v.literal('undelegate'), chain: text(40) })
export type UndelegateRequest = v.InferOutput<typeof UndelegateRequest>

export const delegationApi = {
  /** Whether each EVM chain shows the wallet as delegated. Absent where no node answers. */
  delegations: {
    params: Nothing,
    result: v.object({
      chains: v.array(v.object({ chain: v.string(), delegated: v.optional(v.boolean()) })),
    }),
  },
}
