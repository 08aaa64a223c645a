import { Address, OutScript, RawTx, SigHash, Transaction } from '@scure/btc-signer'
import { signECDSA } from '@scure/btc-signer/utils.js'
import { PurserError } from '../../../shared/errors.ts'
import type { Keys } from '../../keys/bitcoin.ts'
import type { Network } from './network.ts'
import { type Attempt, type Coin, outpointOf } from './work.ts'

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

/** `parents` are the unsettled attempts whose change it may spend. */
export function signDraft(
  network: Network,
  keys: Keys,
  { inputs, pays, change, fee, vbytes }: Draft,
  parents: Attempt[],
  height: number,
): Attempt {
  const script = scriptOf(network, keys.address)
  const transaction = new Transaction()
  for (const { txid, index, value } of inputs) {
    const witnessUtxo = { script, amount: BigInt(value) }
    transaction.addInput({ txid, index, sequence: REPLACEABLE, witnessUtxo })
  }
  if (pays) transaction.addOutput({ script: scriptOf(network, pays.to), amount: BigInt(pays.value) })
  if (change > 0) transaction.addOutput({ script, amount: BigInt(change) })
  if (transaction.fee !== BigInt(fee))
    throw new Error('The transaction would pay another fee than was decided')
  // The library's `sign` derives the public key and checks the whole PSBT anew for each input, which takes
  // several times as long as the signature. BIP-143: a P2WPKH input signs as P2PKH on its key's hash.
  const scriptCode = OutScript.encode({ type: 'pkh', hash: script.subarray(2) })
  const witnesses = inputs.map(({ value }, at) => {
    const hash = transaction.preimageWitnessV0(at, scriptCode, SigHash.ALL, BigInt(value))
    return [Uint8Array.of(...signECDSA(hash, keys.privateKey), SigHash.ALL), keys.publicKey]
  })
  const raw = RawTx.encode({ ...RawTx.decode(transaction.unsignedTx), segwitFlag: true, witnesses })

  const txid = transaction.id
  const inherited = parents
    .filter((parent) => inputs.some((input) => input.txid === parent.txid))
    .flatMap(({ claims }) => Object.entries(claims))
  return {
    txid,
    raw: Buffer.from(raw).toString('hex'),
    inputs: inputs.map(({ txid, index, value }) => ({ txid, index, value })),
    pays,
    change: change > 0 ? { txid, index: pays ? 1 : 0, value: change } : undefined,
    fee,
    vbytes,
    height,
    claims: Object.fromEntries([...inherited, ...inputs.map((input) => [outpointOf(input), txid])]),
  }
}
