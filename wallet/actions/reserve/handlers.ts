import { parseEvmAddress } from '../../../shared/families/evm/address.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import type { reserveApi } from '../../../shared/reserve/reserve.ts'
import type { Wallet } from '../../core/wallet.ts'
import { type Evm, evmOn, evmsOf } from '../../families/evm/evm.ts'
import { readSource } from './source.ts'
import { readReserve } from './status.ts'

/** Lets the account's plans draw tokens, other than the one that pays for gas. */
export function attachReserve(evm: Evm): void {
  evm.readSource = async ({ symbol, address, decimals }) => {
    const { reserve, coin } = evm.chain
    if (!reserve || !address || symbol === coin.symbol) return undefined
    return readSource(evm, reserve, { symbol, address, decimals })
  }
}

export const reserveHandlers = (wallet: Wallet): Handlers<typeof reserveApi> => ({
  reserves: async () => ({
    reserves: await Promise.all(
      evmsOf(wallet).flatMap((evm) => (evm.chain.reserve ? readReserve(evm, evm.chain.reserve) : [])),
    ),
  }),
  inspectReserve: ({ chain, safe }) => readReserve(evmOn(wallet, chain), parseEvmAddress(safe)),
})
