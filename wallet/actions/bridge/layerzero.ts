// USDT0 and XAUT0, which are LayerZero OFTs (IOFT in @layerzerolabs/oft-evm).

import { messageOf, PurserError } from '../../../shared/errors.ts'
import { type Asset, findAsset } from '../../../shared/money/assets.ts'
import type { Use } from '../../families/evm/allowance.ts'
import { addressTopic, askContract, type Contract, eventTopic, method } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { offeredOn } from '../../families/evm/protocols.ts'
import { isRevert } from '../../families/evm/rpc/node.ts'
import { checkDecimals } from '../../families/evm/tokens.ts'

/** Sending pays each of the route's verifiers and its executor, in calls of their own. */
const AMPLE_GAS = 800_000n

const SEND_PARAM = '(uint32,bytes32,uint256,uint256,bytes,bytes,bytes)'
const quoteSend = method(`quoteSend(${SEND_PARAM},bool)`)
const send = method(`send(${SEND_PARAM},(uint256,uint256),address)`)
const peers = method('peers(uint32)')
const TOKEN = method('token()')()
const APPROVAL_REQUIRED = method('approvalRequired()')()
// Both events have the message's id as their first topic, and the wallet as their second.
const SENT_TOPIC = eventTopic('OFTSent(bytes32,uint32,address,uint256,uint256)')
export const RECEIVED_TOPIC = eventTopic('OFTReceived(bytes32,uint32,address,uint256)')

/** One end of a bridge. */
export interface End extends Contract {
  evm: Evm
  endpointId: number
  asset: Asset
}

export function endOn(evm: Evm, symbol: string): End {
  const name = `${symbol} bridge`
  const end = offeredOn(evm, name, ({ bridge: { endpointId, contracts } }) => {
    const address = contracts[symbol]
    return address === undefined ? undefined : { endpointId, address }
  })
  return { ...end, name, evm, asset: findAsset(evm.chain, symbol) }
}

const ask = async (end: End, data: string): Promise<bigint> =>
  (await askContract(end.evm, end, data, ['uint256']))[0]

const noRoute = (message: string): PurserError =>
  new PurserError('no_route', message, 'Bridge by way of another chain, such as ethereum or arbitrum.')

/** Not every pair of chains is wired, and what is sent to an end that does not accept the other is stuck. */
async function checkEnd(end: End, other: End): Promise<void> {
  const { evm, name, asset } = end
  const [token, peer] = await Promise.all([
    ask(end, TOKEN),
    ask(end, peers(other.endpointId)),
    checkDecimals(evm, asset),
  ])
  if (token !== BigInt(asset.address ?? 0)) {
    const message = `The ${name} on ${evm.chain.name} carries another token than the wallet's ${asset.symbol}.`
    throw new PurserError('wrong_token', message, "Check the token's address in config.json.")
  }
  if (peer !== BigInt(other.address)) {
    throw noRoute(`The ${name} on ${evm.chain.name} is not connected to ${other.evm.chain.name}.`)
  }
}

/** A transfer of the full amount to the wallet's own address. Its `call.value` is the messaging fee. */
export async function sendUse(from: End, to: End, units: bigint): Promise<Use> {
  const { evm, address } = from
  const own = addressTopic(evm.address)
  // The contracts enforce the options that pay for delivery, so the sender adds none.
  const param = [to.endpointId, own, units, units, '0x', '0x', '0x']
  const [fee, needsAllowance] = await Promise.all([
    ask(from, quoteSend(param, false)).catch((error: unknown) => ({ error })),
    ask(from, APPROVAL_REQUIRED),
    checkEnd(from, to),
    checkEnd(to, from),
  ])
  if (typeof fee !== 'bigint') {
    if (!isRevert(fee.error)) throw fee.error
    throw noRoute(`The ${from.name} will not carry this to ${to.evm.chain.name}. ${messageOf(fee.error)}`)
  }
  const token = from.asset.address
  return {
    call: { to: address, data: send(param, [fee, 0], evm.address), value: fee },
    takes: token && needsAllowance === 1n ? { token, units } : undefined,
    ampleGas: AMPLE_GAS,
    checks: { paysFee: true, proof: { address, topics: [SENT_TOPIC, null, own] } },
  }
}
