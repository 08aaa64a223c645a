// EIP-3009, as a token has it.

import { Signature, TypedDataEncoder, toBeHex } from 'ethers'
import { PurserError } from '../../../shared/errors.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import type { Domain, SignedTransfer } from '../../../shared/x402/request.ts'
import { askContract, decode, eventTopic, method } from '../../families/evm/contracts.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { isRevert } from '../../families/evm/rpc/node.ts'
import { type Call, Quantity, quantity, readContract } from '../../families/evm/rpc/reads.ts'
import type { Grant } from '../../keys/grant.ts'
import type { AuthorizationWork } from './work.ts'

export const AUTHORIZATION_USED = eventTopic('AuthorizationUsed(address,bytes32)')
export const AUTHORIZATION_CANCELED = eventTopic('AuthorizationCanceled(address,bytes32)')

const authorizationState = method('authorizationState(address,bytes32)')
const transferWithAuthorization = method(
  'transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)',
)

export function addressOf({ chain }: Evm, { address, symbol }: Asset): string {
  if (address) return address
  throw new PurserError('unknown_asset', `${symbol} is not a token on ${chain.name}.`, 'x402 pays in tokens.')
}

/** Polygon's bridged tokens, USDT0 among them, give the chain's id as the domain's salt. */
const FORMS = ['standard', 'salted'] as const
type Form = (typeof FORMS)[number]

const fullDomain = ({ chain: { chainId } }: Evm, token: string, domain: Domain, form: Form) => ({
  ...domain,
  ...(form === 'salted' ? { salt: toBeHex(chainId, 32) } : { chainId }),
  verifyingContract: token,
})

/** What a token says of its authorizations. */
export interface Signing {
  /** Its domain, where `name()` and `version()` give it. */
  domain?: Domain
  /** The form in which the token has this domain, if it does. */
  formOf(domain: Domain): Form | undefined
}

async function readSigning(evm: Evm, token: string): Promise<Signing | undefined> {
  const read = (data: string): Promise<string | undefined> =>
    readContract(evm.node(), token, data).then(
      (answer) => (answer.length >= 66 ? answer : undefined),
      (error) => (isRevert(error) ? undefined : Promise.reject(error)),
    )
  const [state, separator, ...texts] = await Promise.all([
    read(authorizationState(evm.address, AUTHORIZATION_USED)),
    ...['DOMAIN_SEPARATOR()', 'name()', 'version()'].map((signature) => read(method(signature)())),
  ])
  if (!state || !separator) return undefined
  const [name = '', version = '1'] = texts.map((answer) =>
    answer && answer.length > 66 ? decode(['string'], answer)[0] : undefined,
  )
  const formOf = (domain: Domain): Form | undefined =>
    FORMS.find((form) => TypedDataEncoder.hashDomain(fullDomain(evm, token, domain, form)) === separator)
  const own = formOf({ name, version })
  if (!own) return { formOf }
  return {
    domain: { name, version },
    formOf: (other) => (other.name === name && other.version === version ? own : undefined),
  }
}

const known = new WeakMap<Asset, Signing>()

/** Undefined for a token without EIP-3009. That is not remembered, since a node that is behind may lack the token. */
export async function signingOf(evm: Evm, asset: Asset): Promise<Signing | undefined> {
  const signing = known.get(asset) ?? (await readSigning(evm, addressOf(evm, asset)))
  if (signing) known.set(asset, signing)
  return signing
}

export function signTransfer(
  evm: Evm,
  grant: Grant,
  asset: Asset,
  { token, domain, salted, authorization }: AuthorizationWork,
): Promise<string> {
  const { chainId } = evm.chain
  return evm.signer.signTransfer(grant, {
    chainId,
    asset,
    domain: fullDomain(evm, token, domain, salted ? 'salted' : 'standard'),
    message: authorization,
  })
}

export async function isUsed(
  evm: Evm,
  token: string,
  { from, nonce }: SignedTransfer['authorization'],
  block: number,
): Promise<boolean> {
  const contract = { name: 'token with EIP-3009', address: token }
  return (await askContract(evm, contract, authorizationState(from, nonce), ['bool'], block))[0]
}

/** The same, from each node that can tell. */
export async function pollUsed(
  evm: Evm,
  token: string,
  { from, nonce }: SignedTransfer['authorization'],
  block: number,
): Promise<boolean[]> {
  const call = { to: token, data: authorizationState(from, nonce) }
  const answers = await evm.node().poll('eth_call', [call, quantity(block)], Quantity)
  return answers.map((answer) => answer !== 0n)
}

export function settlingCall(token: string, { authorization, signature }: SignedTransfer): Call {
  const { from, to, value, validAfter, validBefore, nonce } = authorization
  const [r, s] = [signature.slice(0, 66), `0x${signature.slice(66, 130)}`]
  const parity = Number.parseInt(signature.slice(130), 16)
  // Some signers write 0 and 1 for 27 and 28.
  const recovery = parity < 2 ? Signature.getNormalizedV(parity) : parity
  const data = transferWithAuthorization(from, to, value, validAfter, validBefore, nonce, recovery, r, s)
  return { to: token, data, value: 0n }
}
