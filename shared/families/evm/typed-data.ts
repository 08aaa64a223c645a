// The EIP-712 data that the wallet signs.

export type Types = Record<string, { name: string; type: string }[]>

export const fields = (types: Record<string, string>): Types[string] =>
  Object.entries(types).map(([name, type]) => ({ name, type }))

/** Purser's own domain, for statements that move no funds. No token or contract accepts it. */
export const STATEMENT_DOMAIN = { name: 'Purser Market', version: '1' }

/** EIP-3009. */
export const TRANSFER_TYPES: Types = {
  TransferWithAuthorization: fields({
    from: 'address',
    to: 'address',
    value: 'uint256',
    validAfter: 'uint256',
    validBefore: 'uint256',
    nonce: 'bytes32',
  }),
}
