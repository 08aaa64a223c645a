import { PurserError } from '../../../shared/errors.ts'
import {
  DELEGATED_CODE,
  type delegationApi,
  type UndelegateRequest,
} from '../../../shared/families/evm/gasless.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import { within } from '../../../shared/time.ts'
import { CHAIN_PATIENCE_MS } from '../../core/accounts.ts'
import type { Intent } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import { evmOn, evmsOf } from '../../families/evm/evm.ts'
import { gaslessOn } from '../../families/evm/fee-choice.ts'
import { readCode } from '../../families/evm/rpc/reads.ts'

export function parseUndelegate(wallet: Wallet, request: UndelegateRequest, byOwner: boolean): Intent {
  if (!byOwner)
    throw new PurserError('not_owner', 'Only the owner undoes a delegation.', 'See `purser gasless undo`.')
  const evm = evmOn(wallet, request.chain)
  return {
    request: { type: 'undelegate', chain: evm.chain.name },
    plan: async () => (await gaslessOn(evm)).planUndoing(),
  }
}

export const delegationHandlers = (wallet: Wallet): Handlers<typeof delegationApi> => ({
  async delegations() {
    const chains = evmsOf(wallet).map(async ({ chain, address, node }) => {
      const code = await within(CHAIN_PATIENCE_MS, readCode(node(), address)).catch(() => undefined)
      return { chain: chain.name, delegated: code === undefined ? undefined : code === DELEGATED_CODE }
    })
    return { chains: await Promise.all(chains) }
  },
})
