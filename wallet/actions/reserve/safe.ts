// Reads a Safe and its Allowance modules.
import { ZeroAddress } from 'ethers'
import { hasCode } from '../../../shared/errors.ts'
import { larger, smaller } from '../../../shared/money/amount.ts'
import { MODULE_VERSIONS } from '../../../shared/reserve/reserve.ts'
import { addressTopic, askContract, eventTopic, method } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { isRevert } from '../../families/evm/rpc/node.ts'
import { type Call, readCoinBalance } from '../../families/evm/rpc/reads.ts'
import { balanceOf } from '../../families/evm/tokens.ts'
import type { Step } from '../../families/evm/work.ts'

const GET_OWNERS = method('getOwners()')()
const VERSION = method('VERSION()')()
const isModuleEnabled = method('isModuleEnabled(address)')
const getTokens = method('getTokens(address,address)')
const getTokenAllowance = method('getTokenAllowance(address,address,address)')
const executeTransfer = method(
  'executeAllowanceTransfer(address,address,address,uint96,address,uint96,address,bytes)',
)
const TRANSFERRED = eventTopic('ExecuteAllowanceTransfer(address,address,address,address,uint96,uint16)')

/** How many Safes deep the owners of owners are followed. */
const MAX_NESTING = 3
const DAY_MINUTES = 24n * 60n

const safeAt = (address: string) => ({ name: 'Safe', address })
const moduleAt = (address: string) => ({ name: 'Allowance module', address })

const hasModule = async (evm: Evm, safe: string, module: string): Promise<boolean> =>
  (await askContract(evm, safeAt(safe), isModuleEnabled(module), ['bool']))[0]

/** Undefined for an account that is no Safe. */
async function ownersOf(evm: Evm, address: string): Promise<string[] | undefined> {
  try {
    return (await askContract(evm, safeAt(address), GET_OWNERS, ['address[]']))[0]
  } catch (error) {
    if (hasCode(error, 'no_contract') || isRevert(error)) return undefined
    throw error
  }
}

/** The address of this recovery phrase that is an owner of the Safe, or of a Safe that owns it. */
async function findOwnKey(evm: Evm, owners: string[], own: string[], depth = 1): Promise<string | undefined> {
  const found = owners.find((owner) => own.includes(owner))
  if (found || depth === MAX_NESTING || owners.length === 0) return found
  const above = await Promise.all(owners.map((owner) => ownersOf(evm, owner)))
  return findOwnKey(evm, [...new Set(above.flatMap((each) => each ?? []))], own, depth + 1)
}

export interface Inspection {
  /** The Allowance modules that are enabled, newest first. */
  modules: string[]
  /** Why it cannot serve as a reserve. */
  problem?: string
  isControlled?: boolean
}

export async function inspect(evm: Evm, safe: string): Promise<Inspection> {
  const { name } = evm.chain
  const owners = await ownersOf(evm, safe)
  if (!owners) return { modules: [], problem: `There is no Safe at ${safe} on ${name}.` }
  const known = Object.keys(MODULE_VERSIONS)
  const [ownKey, isModule, enabled] = await Promise.all([
    evm.signer.relatives().then((own) => findOwnKey(evm, owners, own)),
    hasModule(evm, safe, evm.address),
    Promise.all(known.map((module) => hasModule(evm, safe, module))),
  ])
  const modules = known.filter((_, at) => enabled[at])
  if (ownKey || isModule) {
    const role = ownKey
      ? `${ownKey}, which comes from this wallet's recovery phrase, as an owner`
      : "this wallet's address as a module"
    return {
      modules,
      isControlled: true,
      problem: `The Safe has ${role}, so whoever takes this machine could control it.`,
    }
  }
  if (modules.length === 0)
    return { modules, problem: `The Safe on ${name} has no Allowance module of a version that Purser knows.` }
  for (const module of modules) {
    const [version] = await askContract(evm, moduleAt(module), VERSION, ['string'])
    if (version !== MODULE_VERSIONS[module])
      return {
        modules,
        problem: `The module at ${module} is not version ${MODULE_VERSIONS[module]} of the Allowance module.`,
      }
  }
  return { modules }
}

/** The tokens that have ever had a limit. The zero address stands for the gas coin. */
export const tokensOf = async (evm: Evm, safe: string, module: string): Promise<string[]> =>
  (await askContract(evm, moduleAt(module), getTokens(safe, evm.address), ['address[]']))[0]

/** In base units, and in minutes since 1970. */
export interface Limit {
  module: string
  amount: bigint
  left: bigint
  period: bigint
  refilledAt: bigint
}

export async function readLimit(evm: Evm, safe: string, module: string, token: string): Promise<Limit> {
  const call = getTokenAllowance(safe, evm.address, token)
  const types = ['uint256', 'uint256', 'uint256', 'uint256'] as const
  const [amount, spent, period, refilledAt] = await askContract(evm, moduleAt(module), call, types)
  return { module, amount, left: larger(0n, amount - spent), period, refilledAt }
}

export const refillOf = ({ period, refilledAt }: Limit): number | undefined =>
  period > 0n ? Number(refilledAt + period) * 60_000 : undefined

/** All that the limits let out in the 24 hours from `nowMs`. */
export function drawableToday(limits: Limit[], balance: bigint, nowMs: number): bigint {
  const end = BigInt(Math.floor(nowMs / 60_000)) + DAY_MINUTES
  const each = limits.map(
    ({ left, amount, period, refilledAt }) =>
      left + (period > 0n ? ((end - refilledAt) / period) * amount : 0n),
  )
  return smaller(
    balance,
    each.reduce((sum, units) => sum + units, 0n),
  )
}

export async function readHolding(evm: Evm, safe: string, token: string): Promise<bigint> {
  if (token === ZeroAddress) return readCoinBalance(evm.node(), safe)
  return (await askContract(evm, { name: 'token', address: token }, balanceOf(safe), ['uint256']))[0]
}

/** It goes to the wallet's own address, and the module takes the sender for its signature. */
export function drawCall({ address }: Evm, safe: string, module: string, token: string, units: bigint): Call {
  const data = executeTransfer(safe, token, address, units, ZeroAddress, 0n, address, '0x')
  return { to: module, data, value: 0n }
}

export const proofOfDraw = (safe: string, module: string): Step['proof'] => ({
  address: module,
  topics: [TRANSFERRED, addressTopic(safe).toLowerCase()],
})
