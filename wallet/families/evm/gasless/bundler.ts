// The provider's URL, which serves a bundler (ERC-7769) and a token paymaster (ERC-7677). Nothing that it
// says proves anything: its figures are checked and capped, and outcomes are read from the chain.
import * as v from 'valibot'
import { hasCode, messageOf, PurserError } from '../../../../shared/errors.ts'
import { checksummed } from '../../../../shared/families/evm/address.ts'
import { ENTRY_POINT } from '../../../../shared/families/evm/gasless.ts'
import type { Chain } from '../../../../shared/money/assets.ts'
import { quote, visible } from '../../../../shared/wording/text.ts'
import { createEndpoint } from '../rpc/endpoint.ts'
import { Bytes, Quantity, quantity } from '../rpc/reads.ts'
import { isThrottling } from '../rpc/throttle.ts'

const MAX_PAYMASTER_DATA_BYTES = 2048

const Address = v.pipe(Bytes, v.length(42), v.transform(checksummed))
/** Far above any real gas limit or price, and below what the EntryPoint refuses. */
const Figure = v.pipe(Quantity, v.maxValue(2n ** 64n))
const Rate = v.pipe(Quantity, v.minValue(1n), v.maxValue(2n ** 128n))

const Sponsorship = v.object({
  paymaster: Address,
  paymasterData: v.pipe(
    Bytes,
    v.check((hex) => hex.length % 2 === 0 && hex.length / 2 <= MAX_PAYMASTER_DATA_BYTES),
  ),
  paymasterVerificationGasLimit: v.nullish(Figure),
  paymasterPostOpGasLimit: v.nullish(Figure),
})
export type Sponsorship = v.InferOutput<typeof Sponsorship>

const Estimate = v.object({
  callGasLimit: Figure,
  verificationGasLimit: Figure,
  preVerificationGas: Figure,
  ...v.pick(Sponsorship, ['paymasterVerificationGasLimit', 'paymasterPostOpGasLimit']).entries,
})

const GasPrice = v.object({ maxFeePerGas: Figure, maxPriorityFeePerGas: Figure })

// No standard says how to ask for a token's rate. These are the answers of Pimlico and of Candide.
const PimlicoQuotes = v.object({
  quotes: v.array(v.object({ paymaster: Address, token: Address, exchangeRate: Rate, postOpGas: Figure })),
})
const CandideTokens = v.object({
  paymasterMetadata: v.object({ address: Address }),
  tokens: v.array(v.object({ address: Address, exchangeRate: Quantity })),
})

/** The terms on which a paymaster takes one token. */
export interface Offer {
  token: string
  paymaster: string
  /** In the token's base units, for one gas coin. */
  exchangeRate: bigint
  /** Gas that it charges for beyond the operation's limits. */
  postOpGas: bigint
  /** The least that the bundler takes, where it has a price of its own. */
  gasPrice?: v.InferOutput<typeof GasPrice>
}

/** An operation as JSON-RPC carries it. */
export type WireOperation = Record<string, unknown>

/** Each fails with "bundler_unreachable", "bundler_refused" or "bundler_wrong". */
export interface Bundler {
  host: string
  /** For those of the tokens that it takes. */
  offers(tokens: string[]): Promise<Offer[]>
  /** Stand-in data for an estimate, and then the data that the paymaster has signed. */
  stub(operation: WireOperation, token: string): Promise<Sponsorship>
  sponsor(operation: WireOperation, token: string): Promise<Sponsorship>
  estimate(operation: WireOperation): Promise<v.InferOutput<typeof Estimate>>
  /** Returns the hash by which it knows the operation. */
  send(operation: WireOperation): Promise<string>
  /** The transaction that it says has carried an operation. */
  transactionOf(hash: string): Promise<string | undefined>
  wrong(what: string): PurserError
}

export function createBundler(url: string, { name, chainId }: Chain): Bundler {
  const endpoint = createEndpoint(url, chainId)
  const subject = `The bundler of ${name} (${endpoint.host})`
  const hint = `Try again. The owner can choose another with \`purser gasless on ${name} --url URL\`.`
  const wrong = (what: string): PurserError => new PurserError('bundler_wrong', `${subject} ${what}.`, hint)
  let isPimlico: boolean | undefined

  async function call<S extends v.GenericSchema>(
    method: string,
    params: unknown[],
    schema: S,
  ): Promise<v.InferOutput<S>> {
    const questions = [{ method, params }]
    const [answer] = await endpoint
      .ask(questions)
      .catch((error) => (isThrottling(error) ? endpoint.askSlowly(questions) : Promise.reject(error)))
      .catch((error) => {
        const message = `${subject} cannot be used: ${visible(messageOf(error).slice(0, 200))}.`
        throw new PurserError('bundler_unreachable', message, hint)
      })
    if (answer?.error)
      throw new PurserError('bundler_refused', `${subject} said ${quote(answer.error.message, 200)}.`, hint)
    const parsed = v.safeParse(schema, answer?.result)
    if (parsed.success) return parsed.output
    const field = v.getDotPath(parsed.issues[0])
    throw wrong(`gave a malformed answer to ${method}${field ? `, at ${quote(field)}` : ''}`)
  }

  async function pimlicoOffers(tokens: string[]): Promise<Offer[]> {
    const params = [{ tokens }, ENTRY_POINT, quantity(chainId)]
    const { quotes } = await call('pimlico_getTokenQuotes', params, PimlicoQuotes)
    isPimlico = true
    const { standard } = await call('pimlico_getUserOperationGasPrice', [], v.object({ standard: GasPrice }))
    return quotes.map((offer) => ({ ...offer, gasPrice: standard }))
  }

  async function candideOffers(): Promise<Offer[]> {
    const { paymasterMetadata, tokens } = await call('pm_supportedERC20Tokens', [ENTRY_POINT], CandideTokens)
    isPimlico = false
    const paymaster = paymasterMetadata.address
    return tokens
      .filter(({ exchangeRate }) => exchangeRate > 0n)
      .map(({ address: token, exchangeRate }) => ({ token, paymaster, exchangeRate, postOpGas: 0n }))
  }

  const paymasterCall = (method: string) => (operation: WireOperation, token: string) =>
    call(method, [operation, ENTRY_POINT, quantity(chainId), { token }], Sponsorship)

  return {
    host: endpoint.host,
    wrong,
    offers: (tokens) =>
      isPimlico
        ? pimlicoOffers(tokens)
        : candideOffers().catch((error) =>
            isPimlico !== false && hasCode(error, 'bundler_refused')
              ? pimlicoOffers(tokens)
              : Promise.reject(error),
          ),
    stub: paymasterCall('pm_getPaymasterStubData'),
    sponsor: paymasterCall('pm_getPaymasterData'),
    estimate: (operation) => call('eth_estimateUserOperationGas', [operation, ENTRY_POINT], Estimate),
    send: (operation) => call('eth_sendUserOperation', [operation, ENTRY_POINT], Bytes),
    async transactionOf(hash) {
      const Found = v.nullish(v.object({ receipt: v.object({ transactionHash: Bytes }) }))
      return (await call('eth_getUserOperationReceipt', [hash], Found))?.receipt.transactionHash
    },
  }
}

/** Whether it refused a nonce, as it does while its node and the wallet's are at different blocks. */
export const isBehind = (error: unknown): boolean =>
  hasCode(error, 'bundler_refused') && /AA25|nonce/i.test(messageOf(error))

/** Whether it found that the operation's calls fail. The allowance then fails with them, which is AA50. */
export const saysReverts = (error: unknown): boolean =>
  hasCode(error, 'bundler_refused') && /AA50|revert(?!.*AA\d\d)/i.test(messageOf(error))
