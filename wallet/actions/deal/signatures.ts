// The only two things that the wallet's key signs for the marketplace. Both are EIP-712 data of fixed
// types in Purser's own domain, which no token or contract accepts.
import { verifyTypedData } from 'ethers'
import { PurserError } from '../../../shared/errors.ts'
import { fields, STATEMENT_DOMAIN, type Types } from '../../../shared/families/evm/typed-data.ts'
import type { Card, Party, Side, Terms } from '../../../shared/market/terms.ts'
import type { Evm } from '../../families/evm/evm.ts'
import type { Grant } from '../../keys/grant.ts'

const PARTY: Types = { Party: fields({ key: 'string', address: 'address', agentId: 'string' }) }
const TERMS: Types = {
  ...PARTY,
  Terms: fields({
    listing: 'string',
    chainId: 'uint256',
    token: 'address',
    symbol: 'string',
    price: 'string',
    buyer: 'Party',
    seller: 'Party',
    deadline: 'uint256',
  }),
}

function isSignedBy(address: string, types: Types, message: Party | Terms, signature: string): boolean {
  try {
    return verifyTypedData(STATEMENT_DOMAIN, types, message, signature).toLowerCase() === address
  } catch {
    return false
  }
}

export const signParty = ({ signer }: Evm, grant: Grant, party: Party): Promise<string> =>
  signer.signStatement(grant, PARTY, party)

export const isGenuine = ({ party, signature }: Card): boolean =>
  isSignedBy(party.address, PARTY, party, signature)

export const signTerms = ({ signer }: Evm, grant: Grant, terms: Terms): Promise<string> =>
  signer.signStatement(grant, TERMS, terms)

export function checkSignature(terms: Terms, side: Side, signature: string): void {
  if (isSignedBy(terms[side].address, TERMS, terms, signature)) return
  throw new PurserError(
    'bad_signature',
    `The ${side} did not sign these terms.`,
    'Cancel the room: the terms or the signature were altered.',
  )
}
