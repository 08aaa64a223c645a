// A server's word is checked: a transaction against its id, and its place in the chain against proof of work.
import { RawTx } from '@scure/btc-signer'
import QuickLRU from 'quick-lru'
import type { Bitcoin } from './bitcoin.ts'
import { hash256, idOf } from './network.ts'
import { scriptOf } from './transaction.ts'
import type { Coin } from './work.ts'

const KEPT = 2048
/** More confirmations than this are taken on the server's word. */
const MAX_PROVED_DEPTH = 6

/** What the wallet needs to know of a transaction. */
export interface Contents {
  inputs: Omit<Coin, 'value'>[]
  /** Each script is in hex. */
  outputs: { script: string; value: number }[]
  /** Its outputs to the wallet. */
  coins: Coin[]
  isCoinbase: boolean
}

export interface Proofs {
  contentsOf(txid: string): Promise<Contents>
  /** Proves that a transaction is at the confirmation depth, and returns its block's time. */
  confirmedAt(txid: string, height: number): Promise<number>
  /** The time of a block, once its work is checked. */
  timeOf(header: string): number
}

/** Remembers what succeeded, and lets concurrent callers share one reading. */
function remembering<Key extends unknown[], T>(read: (...key: Key) => Promise<T>): typeof read {
  const kept = new QuickLRU<string, Promise<T>>({ maxSize: KEPT })
  return (...key) => {
    const name = key.join()
    const known = kept.get(name)
    if (known) return known
    const reading = read(...key)
    kept.set(name, reading)
    reading.catch(() => kept.delete(name))
    return reading
  }
}

export function createProofs(bitcoin: Bitcoin): Proofs {
  const { network } = bitcoin
  const ownScript = Buffer.from(scriptOf(network, bitcoin.address))

  /** A header has its parent's hash at byte 4, the Merkle root at 36 and the time at 68. */
  function readHeader(hex: string) {
    const bytes = Buffer.from(hex, 'hex')
    const id = idOf(hash256(bytes))
    if (BigInt(`0x${id}`) >> BigInt(256 - network.workBits) !== 0n)
      throw bitcoin.electrum.caught('showed a block without proof of work')
    const [parent, root] = [idOf(bytes.subarray(4, 36)), idOf(bytes.subarray(36, 68))]
    return { id, parent, root, time: bytes.readUInt32LE(68) * 1000 }
  }

  function decode(raw: string, txid: string) {
    try {
      const transaction = RawTx.decode(Buffer.from(raw, 'hex'))
      const stripped = RawTx.encode({ ...transaction, segwitFlag: false, witnesses: undefined })
      return idOf(hash256(stripped)) === txid ? transaction : undefined
    } catch {
      return undefined
    }
  }

  async function contentsOf(txid: string): Promise<Contents> {
    const transaction = decode(await bitcoin.electrum.call('transaction.get', txid), txid)
    if (!transaction) throw bitcoin.electrum.caught(`gave other bytes for the transaction ${txid}`)
    const inputs = transaction.inputs.map(({ txid, index }) => ({
      txid: Buffer.from(txid).toString('hex'),
      index,
    }))
    const coins = transaction.outputs.flatMap(({ script, amount }, index) =>
      ownScript.equals(Buffer.from(script)) ? [{ txid, index, value: Number(amount) }] : [],
    )
    const outputs = transaction.outputs.map(({ script, amount }) => ({
      script: Buffer.from(script).toString('hex'),
      value: Number(amount),
    }))
    return { inputs, outputs, coins, isCoinbase: inputs[0]?.txid === '0'.repeat(64) }
  }

  async function confirmedAt(txid: string, height: number): Promise<number> {
    const { electrum, chain } = bitcoin
    const length = Math.min(chain.confirmations, MAX_PROVED_DEPTH)
    const [{ merkle, pos }, raws] = await Promise.all([
      electrum.call('transaction.get_merkle', txid, height),
      Promise.all(Array.from({ length }, (_, above) => electrum.call('block.header', height + above))),
    ])
    const root = merkle.reduce((id, sibling, level) => {
      const pair = (pos >>> level) & 1 ? id + sibling : sibling + id
      return idOf(hash256(Buffer.from(pair, 'hex').reverse()))
    }, txid)
    const headers = raws.map(readHeader)
    const linked = headers.every(({ parent }, at) => at === 0 || parent === headers[at - 1]?.id)
    if (headers[0]?.root !== root || !linked) throw electrum.caught(`could not prove that ${txid} is mined`)
    return headers[0].time
  }

  return {
    contentsOf: remembering(contentsOf),
    confirmedAt: remembering(confirmedAt),
    timeOf: (header) => readHeader(header).time,
  }
}
