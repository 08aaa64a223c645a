// An operation's signatures: its first, when its turn comes, and those that replace it.
import { hasCode, messageOf, PurserError } from '../../../../shared/errors.ts'
import { DELEGATED_CODE } from '../../../../shared/families/evm/gasless.ts'
import { larger } from '../../../../shared/money/amount.ts'
import { NOT_YET, type Repricing, type Resigning } from '../../../core/rail.ts'
import type { ProposalRecord } from '../../../core/record.ts'
import type { Evm } from '../evm.ts'
import { outbid } from '../fees.ts'
import { type Bundler, isBehind, saysReverts } from './bundler.ts'
import { fullNonce, type History, readStanding, type Standing } from './history.ts'
import { feeIn, likelyFeeOf, quoteOperation, ratesFor, readPrices, sponsor, wireOf } from './quote.ts'
import { operationOf } from './work.ts'

const BY_OWNER = 'The owner cancelled it.'
const WOULD_FAIL =
  'The bundler found that it would now fail, so it was replaced by an operation that does nothing.'

/** The refusals that another signature can cure: of its price, gas, paymaster's data, delegation or calls. */
export const CURABLE = /AA(2[06]|3[246]|4\d|5\d)|expired|7702|fee|gas|underpriced|revert(?!.*AA25)/i
/** Those that say that the bundler still holds an earlier form, which must then be outbid. */
const HOLDS_EARLIER = /replace|underpriced|already|bump/i

export interface Signing {
  evm: Evm
  history: History
  /** Fails where the owner has turned the bundler off. */
  bundler(): Bundler
}

const nothing = (): Resigning[] => []

/** A delegation takes the account's next nonce, so it waits for the account's own transactions. */
async function mayDelegate({ nonces }: Evm, { mined }: Standing): Promise<() => boolean> {
  // A reorg has undone the delegation that took this nonce.
  const isGap = nonces.lentFor(mined) !== undefined && (await nonces.useOf(mined)) === undefined
  return () => isGap || nonces.next() === mined
}

/** Prices the operation anew. What it returns is called in the turn, and is empty if a signature must wait. */
async function draft(
  { evm, history, bundler: bundlerOf }: Signing,
  record: ProposalRecord,
  standing: Standing,
  { cancel, byOwner, refusal }: Repricing,
): Promise<() => Resigning[]> {
  const work = operationOf(record)
  const { feeToken: token, attempts } = work
  const last = attempts.at(-1)
  const bundler = bundlerOf()
  const isFree = standing.isDelegated ? () => true : await mayDelegate(evm, standing)
  if (!isFree()) return nothing

  const [prices, offers] = await Promise.all([readPrices(evm), bundler.offers([token.address])])
  const offer = offers.find((each) => each.token === token.address)
  if (!offer) throw bundler.wrong(`no longer takes ${token.symbol}`)
  const wanted = ratesFor(offer, prices)
  const isCheap =
    !last || BigInt(last.tip) < wanted.tip || BigInt(last.maxFeePerGas) < prices.market.baseFee + wanted.tip
  if (!isCheap && !byOwner && !refusal?.curable) return nothing

  const isHeld = last && (byOwner || !refusal || HOLDS_EARLIER.test(refusal.reason))
  const order = {
    token,
    offer,
    rates: isHeld ? outbid(last, wanted) : wanted,
    nonce: fullNonce(standing.count),
    delegationNonce: standing.isDelegated ? undefined : standing.mined,
  }
  let cancels = last?.cancels ?? (cancel ? BY_OWNER : undefined)
  const priced = () => quoteOperation(evm, bundler, { ...order, steps: cancels ? [] : work.steps }, prices)
  const quoted = await priced().catch((error) => {
    if (!last || cancels || !saysReverts(error)) throw error
    // No bundler takes it any more, and it stays valid until its nonce is used.
    cancels = WOULD_FAIL
    return priced()
  })
  const operation = await sponsor(evm, bundler, quoted)
  const { units, paymaster } = operation.allowance

  const resigning: Resigning = {
    record,
    fee: feeIn(token, units),
    largestFee: feeIn(token, attempts.map(({ fee }) => BigInt(fee)).reduce(larger, units)),
    likelyFee: likelyFeeOf(operation, prices),
    async sign(grant) {
      const signed = await evm.signer.signOperation(grant, operation)
      if (signed.delegation) evm.nonces.lend(standing.mined, DELEGATED_CODE)
      history.noteOperation(standing.count, token.address, paymaster)
      work.nonce = standing.count
      attempts.push({
        hash: signed.hash,
        wire: wireOf(evm.address, operation, signed),
        fee: `${units}`,
        maxFeePerGas: `${order.rates.maxFeePerGas}`,
        tip: `${order.rates.tip}`,
        signedAt: prices.market.head.number,
        cancels,
      })
    },
  }
  return () => (attempts.at(-1) === last && isFree() ? [resigning] : [])
}

/** For the first signature, once every operation before it is in a block and no undoing is under way. */
export async function prepare(signing: Signing, record: ProposalRecord): Promise<() => Resigning[]> {
  const { evm, history } = signing
  try {
    const standing = await readStanding(evm)
    await history.compare(standing.count)
    const isDue = (): boolean => {
      const { next, explained, undoing } = history.get()
      return standing.count >= next && standing.count <= explained && standing.mined > (undoing?.nonce ?? -1)
    }
    const list = isDue() ? await draft(signing, record, standing, { cancel: false, byOwner: false }) : nothing
    return () => (isDue() ? list() : [])
  } catch (error) {
    const mayPass = hasCode(error, 'chain_unreachable', 'node_refused', 'node_wrong', 'bundler_unreachable')
    if (!mayPass && !isBehind(error)) throw error
    throw new PurserError(NOT_YET, messageOf(error), 'Try again.', error)
  }
}

export async function reprice(
  signing: Signing,
  record: ProposalRecord,
  repricing: Repricing,
): Promise<() => Resigning[]> {
  const { id } = record.proposal
  const { nonce = Number.POSITIVE_INFINITY } = operationOf(record)
  const standing = await readStanding(signing.evm)
  if (nonce === standing.count) return draft(signing, record, standing, repricing)
  if (!repricing.byOwner) return nothing
  throw nonce < standing.count
    ? new PurserError(
        'already_mined',
        `A block has used the nonce of ${id} already.`,
        'Wait for its outcome.',
      )
    : new PurserError(
        'not_replaceable',
        `${id} waits for an earlier operation.`,
        'Speed that one up, or cancel it.',
      )
}
