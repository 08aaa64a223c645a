// The ways to pay for one of the wallet's services.
import { type Service, symbolOn } from '../../../shared/config/x402.ts'
import { parseAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { findAsset } from '../../../shared/money/assets.ts'
import { within } from '../../../shared/time.ts'
import type { Price } from '../../../shared/x402/isolate-api.ts'
import { CHAIN_PATIENCE_MS } from '../../core/accounts.ts'
import type { Wallet } from '../../core/wallet.ts'
import { type Evm, evmOn } from '../../families/evm/evm.ts'
import { readBalance } from '../../families/evm/tokens.ts'
import { facilitatorOf } from './settlement.ts'
import { addressOf, signingOf } from './token.ts'

/** Anyone can ask for the terms, and must not make the wallet ask its nodes each time. */
const GAS_KNOWN_MS = 30_000

const known = new WeakMap<Service, Map<Evm, { at: number; hasGas: Promise<boolean> }>>()

/** A node that fails is given the benefit of the doubt. */
function hasGas(evm: Evm, service: Service): Promise<boolean> {
  const at = evm.wallet.clock.elapsed()
  const last = known.get(service)?.get(evm)
  if (last && at - last.at < GAS_KNOWN_MS) return last.hasGas
  const read = within(CHAIN_PATIENCE_MS / 2, readBalance(evm, evm.chain.coin))
  const now = { at, hasGas: read.then((units) => units !== 0n).catch(() => true) }
  known.set(service, (known.get(service) ?? new Map()).set(evm, now))
  return now.hasGas
}

export async function priceOn(wallet: Wallet, service: Service, chain: string): Promise<Price> {
  const evm = evmOn(wallet, chain)
  const asset = findAsset(evm.chain, symbolOn(service, chain))
  const needsGas = service.chains.length > 1 && !facilitatorOf(wallet) && !evm.chain.gasless
  const probed = await within(
    CHAIN_PATIENCE_MS,
    Promise.all([signingOf(evm, asset), !needsGas || hasGas(evm, service)]),
  )
  if (!probed) throw new Error(`No node of ${chain} answered in time.`)
  const [signing, canSettle] = probed
  const token = `${asset.symbol} on ${chain}`
  if (!signing?.domain) throw new Error(`${token} does not show that it takes authorizations (EIP-3009).`)
  const { domain } = signing
  if (signing.formOf(domain) === 'salted')
    throw new Error(`${token} has a salt in its EIP-712 domain, which x402's clients cannot sign for.`)
  const units = `${toBaseUnits(parseAmount(service.price), asset)}`
  const { chainId } = evm.chain
  return { chain, chainId, token: addressOf(evm, asset), units, payTo: evm.address, domain, canSettle }
}
