import { ZeroAddress } from 'ethers'
import { messageOf } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { dollarsAt } from '../../../shared/money/dollars.ts'
import type { Reserve } from '../../../shared/reserve/reserve.ts'
import { freshPrice } from '../../core/prices.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { drawableToday, inspect, readHolding, readLimit, refillOf, tokensOf } from './safe.ts'

async function readAllowance(
  evm: Evm,
  safe: string,
  modules: string[],
  token: string,
): Promise<Reserve['allowances']> {
  const { chain, wallet } = evm
  const asset = token === ZeroAddress ? chain.coin : chain.tokens.find(({ address }) => address === token)
  const [all, holding, head, price] = await Promise.all([
    Promise.all(modules.map((module) => readLimit(evm, safe, module, token))),
    readHolding(evm, safe, token),
    readHead(evm),
    asset && freshPrice(wallet, chain.name, asset.symbol),
  ])
  const limits = all.filter(({ amount }) => amount > 0n)
  if (limits.length === 0) return []
  const symbol = asset?.symbol ?? token
  const shown = (units: bigint): string => (asset ? formatAmount(fromBaseUnits(units, asset)) : `${units}`)
  const total = (key: 'amount' | 'left'): string => shown(limits.reduce((sum, limit) => sum + limit[key], 0n))
  const today = shown(drawableToday(limits, holding, head.timestamp * 1000))
  const [refillsAt] = limits.flatMap((limit) => refillOf(limit) ?? []).sort((a, b) => a - b)
  const usd = dollarsAt(today, price)
  const isDrawn = asset !== undefined && symbol !== chain.coin.symbol
  return [
    {
      symbol,
      isDrawn,
      balance: shown(holding),
      amount: total('amount'),
      left: total('left'),
      refillsAt,
      today: { symbol, amount: today, usd },
    },
  ]
}

/** It covers every limit that the wallet's key has there, also for tokens that Purser would not draw. */
export async function readReserve(evm: Evm, safe: string): Promise<Reserve> {
  const place = { chain: evm.chain.name, safe }
  try {
    const { modules, problem, isControlled } = await inspect(evm, safe)
    const tokens = new Set((await Promise.all(modules.map((module) => tokensOf(evm, safe, module)))).flat())
    const allowances = (
      await Promise.all([...tokens].map((token) => readAllowance(evm, safe, modules, token)))
    ).flat()
    const none = allowances.length === 0 ? `The Safe gives ${evm.address} no spending limit.` : undefined
    return { ...place, allowances, problem: problem ?? none, unbounded: isControlled }
  } catch (error) {
    return {
      ...place,
      allowances: [],
      problem: `The Safe could not be read. ${messageOf(error)}`,
      unbounded: true,
    }
  }
}
