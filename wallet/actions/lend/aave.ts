// Aave v3's Pool, with only the calls that have stayed the same through its upgrades.

import { hasCode } from '../../../shared/errors.ts'
import { ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import { PROTOCOLS } from '../../../shared/families/evm/protocols.ts'
import type { Position } from '../../../shared/messages/wallet-api.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Use } from '../../families/evm/allowance.ts'
import { addressTopic, askContract, eventTopic, method } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { TRANSFER_TOPIC } from '../../families/evm/rpc/reads.ts'
import { readBalance } from '../../families/evm/tokens.ts'

export const AAVE = 'aave'

const AMPLE_GAS = 450_000n
/** The amount that withdraws everything, with the interest up to its own block. */
const EVERYTHING = 2n ** 256n - 1n
// The start of DataTypes.ReserveData, and the bits of its first field.
const RESERVE = [
  'uint256',
  'uint128',
  'uint128',
  'uint128',
  'uint128',
  'uint128',
  'uint40',
  'uint16',
  'address',
] as const
const [ACTIVE_BIT, FROZEN_BIT, PAUSED_BIT] = [56n, 57n, 60n]

const getReserveData = method('getReserveData(address)')
const supply = method('supply(address,uint256,address,uint16)')
const withdraw = method('withdraw(address,uint256,address)')
const SUPPLY_TOPIC = eventTopic('Supply(address,address,address,uint256,uint16)')

export interface Reserve {
  /** In percent. */
  apy: string
  /** A frozen reserve takes no deposits, and a paused one pays nothing out either. */
  state: 'open' | 'frozen' | 'paused'
  /** What the wallet has lent, with interest. */
  lent: bigint
}

/** Each reserve's receipt token, by chain id and asset. Knowing it saves a round trip. */
const aTokens = new Map<string, string>()

/** Undefined where the pool does not list the asset. */
export async function readReserve(evm: Evm, pool: string, asset: Asset): Promise<Reserve | undefined> {
  if (!asset.address) return undefined
  const key = `${evm.chain.chainId} ${asset.address}`
  const known = aTokens.get(key)
  const readLent = (address: string): Promise<bigint> => readBalance(evm, { ...asset, address })
  const [[configuration, , rate, , , , , , aToken], early] = await Promise.all([
    askContract(evm, { name: 'Aave pool', address: pool }, getReserveData(asset.address), RESERVE),
    known === undefined ? undefined : readLent(known).catch(() => undefined),
  ])
  if (aToken === ZERO_ADDRESS) return undefined
  aTokens.set(key, aToken)
  const units = early !== undefined && known === aToken ? early : await readLent(aToken)

  const has = (bit: bigint): boolean => ((configuration >> bit) & 1n) === 1n
  // The rate is yearly, has 27 decimals, and is compounded each second.
  const apy = (Math.expm1(Number(rate) / 1e27) * 100).toFixed(2)
  const state = has(PAUSED_BIT) || !has(ACTIVE_BIT) ? 'paused' : has(FROZEN_BIT) ? 'frozen' : 'open'
  return { apy, state, lent: fromBaseUnits(units, asset) }
}

/** One for each of the chain's tokens that Aave lists, also where nothing is lent. */
export async function readPositions(evm: Evm): Promise<Position[]> {
  const { name: chain, chainId, tokens } = evm.chain
  const pool = PROTOCOLS[chainId]?.aavePool
  if (!pool) return []
  const positions = tokens.map(async (token) => {
    const reserve = await readReserve(evm, pool, token).catch((error) => {
      if (!hasCode(error, 'no_contract')) throw error
    })
    if (!reserve) return []
    return {
      chain,
      protocol: AAVE,
      symbol: token.symbol,
      apy: reserve.apy,
      balance: formatAmount(reserve.lent),
    }
  })
  return (await Promise.all(positions)).flat()
}

export function depositUse({ address }: Evm, pool: string, token: string, units: bigint): Use {
  return {
    call: { to: pool, data: supply(token, units, address, 0), value: 0n },
    takes: { token, units },
    ampleGas: AMPLE_GAS,
    checks: {
      transfers: token,
      proof: { address: pool, topics: [SUPPLY_TOPIC, addressTopic(token), addressTopic(address)] },
    },
  }
}

export function withdrawalUse({ address }: Evm, pool: string, token: string, units: bigint | 'all'): Use {
  return {
    call: { to: pool, data: withdraw(token, units === 'all' ? EVERYTHING : units, address), value: 0n },
    ampleGas: AMPLE_GAS,
    checks: { proof: { address: token, topics: [TRANSFER_TOPIC, null, addressTopic(address)] } },
  }
}
