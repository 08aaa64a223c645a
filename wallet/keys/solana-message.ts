// A transfer as Solana's bytes. Only the signer calls this, so it signs nothing that it has not built.
import { base58 } from '@scure/base'
import {
  AccountRole,
  address,
  appendTransactionMessageInstructions,
  blockhash,
  compileTransaction,
  createTransactionMessage,
  getU32Encoder,
  getU64Encoder,
  type Instruction,
  pipe,
  setTransactionMessageFeePayer,
  setTransactionMessageLifetimeUsingBlockhash,
  type Transaction,
} from '@solana/kit'
import crypto from 'hypercore-crypto'
import {
  ASSOCIATED_TOKEN,
  COMPUTE_BUDGET,
  MEMO,
  SYSTEM,
  TOKEN,
  tokenAccountOf,
} from '../../shared/families/solana/programs.ts'
import { type Transfer, unitLimitOf } from '../../shared/families/solana/transfer.ts'

const { READONLY, READONLY_SIGNER, WRITABLE, WRITABLE_SIGNER } = AccountRole
const u32 = (value: number) => getU32Encoder().encode(value)
const u64 = (value: number | string) => getU64Encoder().encode(BigInt(value))

type Use = [account: string, role: AccountRole]

const call = (program: string, data: Iterable<number>, ...uses: Use[]): Instruction => ({
  programAddress: address(program),
  accounts: uses.map(([account, role]) => ({ address: address(account), role })),
  data: Uint8Array.from(data),
})

function instructionsOf(from: string, { asset, to, units, opensAccount, sponsor }: Transfer): Instruction[] {
  // Two equal transfers under one blockhash would be one transaction. A random account, which the programs
  // ignore, tells them apart, as Solana Pay's reference does. A sponsored one has its memo for that.
  const reference: Use[] = sponsor ? [] : [[base58.encode(crypto.randomBytes(32)), READONLY]]
  const mint = asset.address
  if (!mint)
    return [call(SYSTEM, [...u32(2), ...u64(units)], [from, WRITABLE_SIGNER], [to, WRITABLE], ...reference)]

  const destination: Use = [tokenAccountOf(to, mint), WRITABLE]
  const named = [to, mint, SYSTEM, TOKEN].map((account): Use => [account, READONLY])
  const createIdempotent = call(ASSOCIATED_TOKEN, [1], [from, WRITABLE_SIGNER], destination, ...named)
  const transferChecked = call(
    TOKEN,
    [12, ...u64(units), asset.decimals],
    [tokenAccountOf(from, mint), WRITABLE],
    [mint, READONLY],
    destination,
    [from, READONLY_SIGNER],
    ...reference,
  )
  if (sponsor) return [transferChecked, call(MEMO, Buffer.from(sponsor.memo))]
  return opensAccount ? [createIdempotent, transferChecked] : [transferChecked]
}

export function compileTransfer(from: string, transfer: Transfer, recentBlockhash: string): Transaction {
  const instructions = [
    call(COMPUTE_BUDGET, [2, ...u32(unitLimitOf(transfer))]),
    call(COMPUTE_BUDGET, [3, ...u64(transfer.unitPrice)]),
    ...instructionsOf(from, transfer),
  ]
  // The height is not part of the bytes.
  const lifetime = { blockhash: blockhash(recentBlockhash), lastValidBlockHeight: 0n }
  return pipe(
    createTransactionMessage({ version: 0 }),
    (message) => setTransactionMessageFeePayer(address(transfer.sponsor?.feePayer ?? from), message),
    (message) => setTransactionMessageLifetimeUsingBlockhash(lifetime, message),
    (message) => appendTransactionMessageInstructions(instructions, message),
    compileTransaction,
  )
}
