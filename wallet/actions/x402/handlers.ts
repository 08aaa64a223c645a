import { parseEvmAddress } from '../../../shared/families/evm/address.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import { findAsset } from '../../../shared/money/assets.ts'
import type { X402IsolateApi } from '../../../shared/x402/isolate-api.ts'
import type { Wallet } from '../../core/wallet.ts'
import { evmOn } from '../../families/evm/evm.ts'
import { authorize, noteAnswer, quote } from './buying.ts'
import { readAhead } from './prefetch.ts'
import { sellingHandlers } from './selling.ts'
import { readStatus } from './tallies.ts'

export function x402Handlers(wallet: Wallet): Handlers<X402IsolateApi> {
  return {
    ...sellingHandlers(wallet),
    'x402/reach'() {
      const { chains, x402 } = wallet.policies.current().sealed.settings
      return {
        allowPrivateHosts: x402?.allowPrivateHosts ?? [],
        discovery: x402?.discovery,
        chains: chains.map(({ name, chainId, tokens }) => ({ name, chainId, tokens })),
      }
    },
    'x402/expect'({ chain, symbol, to, call }) {
      const evm = evmOn(wallet, chain)
      readAhead(evm, findAsset(evm.chain, symbol), parseEvmAddress(to), call)
      return {}
    },
    'x402/quote': (asked) => quote(wallet, asked),
    'x402/authorize': (asked) => authorize(wallet, asked),
    async 'x402/answered'(answer) {
      await noteAnswer(wallet, answer)
      return {}
    },
    'x402/status': () => readStatus(wallet),
  }
}
