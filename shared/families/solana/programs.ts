// The programs that Purser calls, and where they keep tokens.
import { sha256 } from '@noble/hashes/sha2.js'
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { base58 } from '@scure/base'
import { address, isOffCurveAddress } from '@solana/kit'

export const SYSTEM = '11111111111111111111111111111111'
export const TOKEN = 'TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA'
export const TOKEN_2022 = 'TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb'
export const ASSOCIATED_TOKEN = 'ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL'
export const COMPUTE_BUDGET = 'ComputeBudget111111111111111111111111111111'
export const MEMO = 'MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr'

/** Whether no key can sign for it, as with every address that a program derives. */
export const isKeyless = (text: string): boolean => isOffCurveAddress(address(text))

/** The associated token account. Kit's own function for it is asynchronous and needs WebCrypto. */
export function tokenAccountOf(owner: string, mint: string): string {
  const seeds = concatBytes(...[owner, TOKEN, mint].map((each) => base58.decode(each)))
  const suffix = concatBytes(base58.decode(ASSOCIATED_TOKEN), utf8ToBytes('ProgramDerivedAddress'))
  for (let bump = 255; ; bump--) {
    const candidate = base58.encode(sha256(concatBytes(seeds, Uint8Array.of(bump), suffix)))
    if (isKeyless(candidate)) return candidate
  }
}
