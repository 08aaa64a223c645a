import { Address, OutScript, Transaction } from '@scure/btc-signer'
import { PurserError } from '../../../shared/errors.ts'
import type { BitcoinSigner } from '../../keys/bitcoin.ts'
import type { Grant } from '../../keys/grant.ts'
import type { Network } from './network.ts'
import { type Attempt, type Coin, claimsOf } from './work.ts'

/** BIP-125: a sequence below 0xfffffffe lets the transaction be replaced. */
const REPLACEABLE = 0xfffffffd

/** A P2WPKH input with the longest signature, and a P2WPKH output. */
export const INPUT_VBYTES = 68
export const CHANGE_VBYTES = 31

export function scriptOf(network: Network, address: string): Uint8Array {
  try {
    return OutScript.encode(Address(network).decode(address))
  } catch (error) {
    const why = `No key can spend what is sent to ${address}.`
    throw new PurserError('invalid_address', why, 'Copy it again from its source.', error)
  }
}

/** Undefined for a script that no address stands for, such as one that only carries data. */
export function addressOf(network: Network, script: Uint8Array): string | undefined {
  try {
    return Address(network).encode(OutScript.decode(script))
  } catch {
    return undefined
  }
}

const outputVbytes = (script: Uint8Array): number => 9 + script.length

/** The size without change. The count of inputs takes two more bytes from 253 on. */
export function vbytesOf(inputs: number, recipient?: Uint8Array): number {
  return (inputs < 253 ? 11 : 13) + inputs * INPUT_VBYTES + (recipient ? outputVbytes(recipient) : 0)
}

/** Nodes relay no smaller output. Bitcoin Core's GetDustThreshold: 3 sat/vB to make it and to spend it. */
export function dustLimitOf(script: Uint8Array): number {
  const isSegwit = script[0] === 0x00 || script[0] === 0x51
  return 3 * (outputVbytes(script) + (isSegwit ? 67 : 148))
}

/** A transaction before it is signed. What the inputs hold beyond `pays` and `change` is the fee. */
export interface Draft {
  inputs: Coin[]
  pays: Attempt['pays']
  change: number
  fee: number
  vbytes: number
}

/** A coin as the library takes it. `script` is the wallet's own. */
export const inputOf = ({ txid, index, value }: Coin, script: Uint8Array) => ({
  txid,
  index,
  sequence: REPLACEABLE,
  witnessUtxo: { script, amount: BigInt(value) },
})

/** An attempt whose id and change are known, so that another can build on it before either is signed. */
export interface Unsigned {
  attempt: Omit<Attempt, 'raw'>
  sign(grant: Grant): Attempt
}

/** `parents` are the unsettled attempts whose change it may spend. */
export function buildAttempt(
  network: Network,
  signer: BitcoinSigner,
  { inputs, pays, change, fee, vbytes }: Draft,
  parents: Omit<Attempt, 'raw'>[],
  height: number,
): Unsigned {
  const script = scriptOf(network, signer.address)
  const transaction = new Transaction()
  for (const coin of inputs) transaction.addInput(inputOf(coin, script))
  if (pays) transaction.addOutput({ script: scriptOf(network, pays.to), amount: BigInt(pays.value) })
  if (change > 0) transaction.addOutput({ script, amount: BigInt(change) })

  const txid = transaction.id
  const attempt = {
    txid,
    inputs: inputs.map(({ txid, index, value }) => ({ txid, index, value })),
    pays,
    change: change > 0 ? { txid, index: pays ? 1 : 0, value: change } : undefined,
    fee,
    vbytes,
    height,
    claims: claimsOf(txid, inputs, parents),
  }
  return {
    attempt,
    sign(grant) {
      signer.signTransaction(grant, transaction)
      return { ...attempt, raw: transaction.hex }
    },
  }
}
