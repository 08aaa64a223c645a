// The ways in which people write an EVM recipient: a plain address or ENS name, one behind a chain's
// prefix (ERC-3770, as Safe shows it, or CAIP-10), or a payment URI (ERC-681).
import { PurserError } from '../../errors.ts'
import { formatAmount, fromBaseUnits } from '../../money/amount.ts'
import type { Asset, Chain } from '../../money/assets.ts'
import { quote } from '../../wording/text.ts'
import { parseEvmAddress } from './address.ts'

/** ERC-3770's short names, by chain id. Safe still shows Polygon's former one. */
const SHORT_NAMES = new Map<number, readonly string[]>([
  [1, ['eth']],
  [137, ['pol', 'matic']],
  [42161, ['arb1']],
  [8453, ['base']],
  [9745, ['plasma']],
  [988, ['stable']],
  [10, ['oeth']],
  [56, ['bnb']],
  [100, ['gno']],
  [43114, ['avax']],
  [11155111, ['sep']],
  [84532, ['basesep']],
  [421614, ['arb-sep']],
])

const URI = /^ethereum:(?:pay-)?([^@/?]*)(?:@([^/?]*))?(?:\/([^?]*))?(?:\?(.*))?$/is
const CAIP_10 = /^(?:did:pkh:)?eip155:(\d{1,15}):(.*)$/is
const PREFIXED = /^([a-z][\w-]{0,31}):(0x.*)$/is

/** Hints to a wallet about gas, and notes to a person. Neither changes who gets what. */
const IGNORED_PARAMETERS = ['gas', 'gaslimit', 'gasprice', 'label', 'message']

/** What the text of a recipient says. */
export interface EvmRecipient {
  /** An address or an ENS name, as it was written. */
  target: string
  /** A chain id, or a prefix in lower case. */
  chain?: number | string
  /** A token's address, or "coin" for the chain's own. */
  asset?: string
  /** In that asset's base units. */
  units?: bigint
}

/** The payment that a recipient's text must agree with. */
export interface Payment {
  asset: Asset
  amount: bigint | 'all'
}

const badUri = (why: string): PurserError =>
  new PurserError('invalid_uri', `The payment URI ${why}.`, 'Ask the recipient for a plain address.')

/** ERC-681 writes base units in scientific notation, such as 2.014e18. */
function parseUnits(text: string): bigint {
  const [, whole, fraction = '', exponent] =
    /^\+?(?=\.?\d)(\d{0,78})(?:\.(\d{1,78}))?(?:e\+?(\d{0,2}))?$/i.exec(text) ?? []
  if (whole === undefined) throw badUri(`has the bad amount ${quote(text)}`)
  const scaled = BigInt(whole + fraction) * 10n ** BigInt(exponent ?? 0)
  const divisor = 10n ** BigInt(fraction.length)
  if (scaled % divisor === 0n) return scaled / divisor
  throw badUri(`has the amount ${quote(text)}, which is not a whole number of base units`)
}

function parametersOf(query: string, allowed: readonly string[]): Map<string, string> {
  const parameters = new Map<string, string>()
  for (const pair of query.split('&').filter(Boolean)) {
    const [, key = '', value = ''] = /^([^=]*)=?(.*)$/s.exec(pair) ?? []
    const name = key.toLowerCase()
    if (IGNORED_PARAMETERS.includes(name)) continue
    if (!allowed.includes(name))
      throw badUri(`has the parameter ${quote(key)}, which this wallet cannot honour`)
    if (parameters.has(name)) throw badUri(`gives ${quote(key)} twice`)
    parameters.set(name, value)
  }
  return parameters
}

function readUri([, target = '', chainId, method = '', query = '']: readonly string[]): EvmRecipient {
  if (chainId !== undefined && !/^\d{1,15}$/.test(chainId))
    throw badUri(`has the bad chain id ${quote(chainId)}`)
  const chain = chainId === undefined ? undefined : Number(chainId)
  if (method === '') {
    const value = parametersOf(query, ['value']).get('value')
    return value === undefined
      ? { target, chain }
      : { target, chain, asset: 'coin', units: parseUnits(value) }
  }
  if (method !== 'transfer') throw badUri(`calls ${quote(method)}, and only a transfer is a payment`)
  const parameters = parametersOf(query, ['address', 'uint256', 'value'])
  const [to, units] = [parameters.get('address'), parameters.get('uint256')]
  if (!to) throw badUri('names a token and no recipient')
  if (parseUnits(parameters.get('value') ?? '0') > 0n)
    throw badUri("asks for both a token and the chain's coin")
  const asset = parseEvmAddress(target)
  return { target: to, chain, asset, units: units === undefined ? undefined : parseUnits(units) }
}

/** Takes a recipient's text apart. Text of no such form is its own target. */
export function readEvmRecipient(input: string): EvmRecipient {
  const text = input.trim()
  const uri = URI.exec(text)
  if (uri) return readUri(uri)
  const [, chainId, account] = CAIP_10.exec(text) ?? []
  if (account !== undefined) return { target: account, chain: Number(chainId) }
  const [, prefix, address] = PREFIXED.exec(text) ?? []
  return address === undefined ? { target: text } : { target: address, chain: prefix?.toLowerCase() }
}

/** Whether a chain id or a prefix stands for this chain. A chain's name in this wallet serves as a prefix too. */
export function namesChain(said: number | string, { chainId, name }: Chain): boolean {
  return said === chainId || said === name || SHORT_NAMES.get(chainId)?.includes(`${said}`) === true
}

function checkChain(said: number | string, chain: Chain, chains: readonly Chain[]): void {
  if (namesChain(said, chain)) return
  const meant = chains.find((each) => each.family === 'evm' && namesChain(said, each))?.name
  const other = typeof said === 'number' ? `chain ${said}` : `the chain with the prefix ${quote(said)}`
  throw new PurserError(
    'wrong_chain',
    `The recipient is given for ${meant ?? other}, and the payment is on ${chain.name}. An address may have another owner, or none, on another chain.`,
    meant ? `Pay on ${meant}.` : `Ask the recipient for an address on ${chain.name}.`,
  )
}

function checkPayment({ asset: said, units }: EvmRecipient, chain: Chain, { asset, amount }: Payment): void {
  const disagree = (asked: string, given: string): PurserError =>
    new PurserError(
      'invalid_uri',
      `The payment URI asks for ${asked}, and the payment is ${given}.`,
      'Make the two agree.',
    )
  const asked = said === 'coin' ? chain.coin : chain.tokens.find(({ address }) => address === said)
  if (asked?.symbol !== asset.symbol)
    throw disagree(asked?.symbol ?? `the token at ${said}`, `in ${asset.symbol} on ${chain.name}`)
  if (units === undefined || fromBaseUnits(units, asked) === amount) return
  const given = amount === 'all' ? amount : formatAmount(amount)
  throw disagree(`${formatAmount(fromBaseUnits(units, asked))} ${asked.symbol}`, `of ${given}`)
}

/**
 * The address or ENS name in a recipient's text, once the chain, token and amount that it names are those of
 * the payment. `chains` are all of the wallet's, so that an error can say which one was meant.
 */
export function targetOf(text: string, chain: Chain, chains: readonly Chain[], payment?: Payment): string {
  const recipient = readEvmRecipient(text)
  if (recipient.chain !== undefined) checkChain(recipient.chain, chain, chains)
  if (recipient.asset !== undefined && payment) checkPayment(recipient, chain, payment)
  return recipient.target
}

/** ENS also serves DNS names, but a recipient such as "acme.com" is more likely a slip than one of those. */
export const isEnsName = (target: string): boolean => /^[^\s:/@]+\.eth$/i.test(target)

/** ENS's one entry point (ENSIP-23), on Ethereum and on Sepolia. It also follows wildcards (ENSIP-10). */
export const UNIVERSAL_RESOLVER = '0xeEeEEEeE14D718C2B47D9923Deab1335E144EeEe'
