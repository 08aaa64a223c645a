// Stable's gas coin has 18 decimals and the same balance as a token has 6. The chain squares the two by
// moving a millionth to or from a reserve, and logs that as a transfer (stablelabs/docs, "USDT0 behavior").
import { coinIsToken } from '../../../shared/money/assets.ts'
import { addressTopic } from './contracts.ts'
import type { Evm } from './evm.ts'
import { type Log, TRANSFER_TOPIC } from './rpc/reads.ts'

const RESERVE = addressTopic('0x5113954bbC0eD721F1C68671EBa3d91e9e9bF7b5')

/** Such a transfer is nobody's payment. */
export const isRounding = ({ chain }: Evm, { topics }: Pick<Log, 'topics'>): boolean =>
  coinIsToken(chain) && topics[0] === TRANSFER_TOPIC && topics.includes(RESERVE)
