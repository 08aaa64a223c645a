import { selectUTXO } from '@scure/btc-signer'
import { feeAt } from './fees.ts'
import { MAX_INPUTS } from './history.ts'
import { leadOf, needsMissingCoin, replacedAncestorsOf, type Spender } from './spender.ts'
import {
  CHANGE_VBYTES,
  type Draft,
  dustLimitOf,
  INPUT_VBYTES,
  inputOf,
  scriptOf,
  vbytesOf,
} from './transaction.ts'
import { type Attempt, type Coin, outpointOf, sumOf } from './work.ts'

/** A mempool takes 25 related transactions. One place is for the new one, and one is left for a recipient. */
const MAX_ANCESTORS = 23
/** It also bounds them to 101 kvB in all, so a large ancestor takes a place for each so many inputs. */
const INPUTS_PER_PLACE = 20

export interface FreeCoin extends Coin {
  /** The places in the mempool that its unmined ancestors take. */
  ancestors: number
}

function placesOf({ history }: Spender, { claims }: Pick<Attempt, 'claims'>): number {
  const unmined = Object.values(claims).filter((txid) => history.depthOf(txid) === 0)
  return Math.max(new Set(unmined).size, Math.ceil(unmined.length / INPUTS_PER_PLACE))
}

/**
 * The attempts that a new one may build on, without their claims on coins whose spending is final. Replaced
 * ones are among them, since what stays on their change must fall with them.
 */
export function parentsOf(spender: Spender): Attempt[] {
  const attempts = [...spender.open.values()].flatMap((payment) => payment.attempts)
  const { history, bitcoin } = spender
  const isOpen = ([, txid]: [string, string]): boolean => history.depthOf(txid) < bitcoin.chain.confirmations
  return attempts.map((attempt) => ({
    ...attempt,
    claims: Object.fromEntries(Object.entries(attempt.claims).filter(isOpen)),
  }))
}

/**
 * The coins that no open payment holds and that are worth spending at this rate, largest first: confirmed
 * ones, and the wallet's own change unless the server refused it, an ancestor was replaced or a coin is missing.
 * `planned` are about to be signed.
 */
export function freeCoins(spender: Spender, rate: number, planned: Omit<Attempt, 'raw'>[] = []): FreeCoin[] {
  const { history, outbox, open } = spender
  const held = new Set<string>()
  const free = new Map(history.coins().map((coin) => [outpointOf(coin), { ...coin, ancestors: 0 }]))
  for (const payment of open.values()) {
    for (const { inputs } of payment.attempts) for (const input of inputs) held.add(outpointOf(input))
    const lead = leadOf(spender, payment)
    if (!lead?.change || (history.heightOf(lead.txid) === undefined && outbox.wasRefused(lead.txid))) continue
    if (replacedAncestorsOf(spender, lead).length > 0 || needsMissingCoin(spender, lead.claims)) continue
    free.set(outpointOf(lead.change), { ...lead.change, ancestors: placesOf(spender, lead) })
  }
  for (const attempt of planned) {
    for (const input of attempt.inputs) held.add(outpointOf(input))
    if (attempt.change)
      free.set(outpointOf(attempt.change), { ...attempt.change, ancestors: placesOf(spender, attempt) })
  }
  return [...free]
    .filter(([outpoint]) => !held.has(outpoint) && history.spenderOf(outpoint) === undefined)
    .map(([, coin]) => coin)
    .filter(({ value }) => value > feeAt(rate, INPUT_VBYTES))
    .sort((a, b) => b.value - a.value)
}

/** As many of the coins as one transaction can spend within the mempool's limits. */
export function usableOf(coins: FreeCoin[]): FreeCoin[] {
  let places = 0
  const fits = ({ ancestors }: FreeCoin): boolean => {
    if (places + ancestors > MAX_ANCESTORS) return false
    places += ancestors
    return true
  }
  return coins.filter(fits).slice(0, MAX_INPUTS)
}

export interface Order {
  pays: Attempt['pays']
  /** The least fee for a transaction of this size. */
  feeFor(vbytes: number): number
  /** Set where the change must remain, since other payments spend it or nothing else is paid. */
  needsChange?: boolean
}

/** Spends `inputs`, and as many of `spare` as it takes. Change that would be dust goes to the fee. */
export function draftOf(
  { bitcoin }: Spender,
  order: Order,
  inputs: Coin[],
  spare: Coin[],
): Draft | undefined {
  const { pays, feeFor, needsChange } = order
  const recipient = pays && scriptOf(bitcoin.network, pays.to)
  const dust = dustLimitOf(scriptOf(bitcoin.network, bitcoin.address))
  for (let added = 0; added <= spare.length; added++) {
    const spent = [...inputs, ...spare.slice(0, added)]
    const left = sumOf(spent) - (pays?.value ?? 0)
    const vbytes = vbytesOf(spent.length, recipient)
    const fee = feeFor(vbytes + CHANGE_VBYTES)
    if (left - fee >= dust)
      return { inputs: spent, pays, change: left - fee, fee, vbytes: vbytes + CHANGE_VBYTES }
    if (!needsChange && left >= feeFor(vbytes)) return { inputs: spent, pays, change: 0, fee: left, vbytes }
  }
  return undefined
}

/** The library's choice. It counts in whole satoshis a byte, so `draftOf` then works out the exact fee. */
function choose(
  { bitcoin: { network, address } }: Spender,
  pays: Order['pays'],
  rate: number,
  coins: Coin[],
): Coin[] {
  const script = scriptOf(network, address)
  const outputs = pays ? [{ address: pays.to, amount: BigInt(pays.value) }] : []
  const options = {
    network,
    changeAddress: address,
    feePerByte: BigInt(Math.floor(rate / 1000)),
    createTx: false,
  }
  const inputs =
    selectUTXO(
      coins.map((coin) => inputOf(coin, script)),
      outputs,
      'accumBiggest',
      options,
    )?.inputs ?? []
  const chosen = new Set(
    inputs.map(({ txid = '', index }) => `${Buffer.from(txid).toString('hex')}:${index}`),
  )
  return coins.filter((coin) => chosen.has(outpointOf(coin)))
}

/** Prefers confirmed coins to change. The smallest coin that is enough leaves the larger ones to other payments. */
export function select(spender: Spender, order: Order, rate: number, usable: FreeCoin[]): Draft | undefined {
  const { pays, feeFor } = order
  const recipient = pays && scriptOf(spender.bitcoin.network, pays.to)
  const needed = (pays?.value ?? 0) + feeFor(vbytesOf(1, recipient) + CHANGE_VBYTES)
  for (const coins of [usable.filter(({ ancestors }) => ancestors === 0), usable]) {
    const smallest = coins.findLast(({ value }) => value >= needed)
    const inputs = smallest ? [smallest] : choose(spender, pays, rate, coins)
    const draft =
      inputs.length > 0 &&
      draftOf(
        spender,
        order,
        inputs,
        coins.filter((coin) => !inputs.includes(coin)),
      )
    if (draft) return draft
  }
  return undefined
}
