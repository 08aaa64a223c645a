// Solana's parsers, on whatever an agent, a seller or a node may send.
import { base58 } from '@scure/base'
import { getAddressEncoder, getProgramDerivedAddress, isAddress } from '@solana/kit'
import test from 'brittle'
import fc from 'fast-check'
import * as v from 'valibot'
import { parseConfig, walletSettingsOf } from '../../shared/config/config.ts'
import { parseSolanaAddress } from '../../shared/families/solana/address.ts'
import { ASSOCIATED_TOKEN, TOKEN, tokenAccountOf } from '../../shared/families/solana/programs.ts'
import { recipientKey } from '../../shared/policy/recipient.ts'
import { Mined, movementOf, signatureBy } from '../../wallet/families/solana/mined.ts'

const RUNS = { seed: 1, numRuns: 1000 }
const anAddress = fc.uint8Array({ minLength: 32, maxLength: 32 }).map(base58.encode)

test('an address is taken as it is written, or refused by name', (t) => {
  const edited = fc
    .tuple(anAddress, fc.nat(44), fc.nat(3), fc.string({ unit: 'binary', maxLength: 2 }))
    .map(([text, at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut))
  const holds = (text) => {
    try {
      const address = parseSolanaAddress(text)
      return address === text.trim() && isAddress(address)
    } catch (error) {
      return error.code === 'invalid_address'
    }
  }
  t.execution(() =>
    fc.assert(fc.property(fc.oneof(anAddress, edited, fc.string({ unit: 'binary' })), holds), RUNS),
  )
})

test("token accounts are those that Kit derives, and a policy keeps an address's case", async (t) => {
  const holds = async (owner, mint) => {
    const seeds = [owner, TOKEN, mint].map((each) => getAddressEncoder().encode(each))
    const [derived] = await getProgramDerivedAddress({ programAddress: ASSOCIATED_TOKEN, seeds })
    return (
      tokenAccountOf(owner, mint) === derived && (derived.length < 42 || recipientKey(derived) === derived)
    )
  }
  await t.execution(fc.assert(fc.asyncProperty(anAddress, anAddress, holds), { ...RUNS, numRuns: 100 }))
})

test("a node's transaction is refused, or read without an error", (t) => {
  const key = fc.constantFrom(TOKEN, ASSOCIATED_TOKEN)
  const mostly = (arbitrary) =>
    fc.oneof({ arbitrary, weight: 30 }, { arbitrary: fc.jsonValue({ maxDepth: 1 }), weight: 1 })
  const list = (arbitrary) => mostly(fc.array(mostly(arbitrary), { maxLength: 3 }))
  const amount = mostly(fc.bigInt(0n, 2n ** 64n).map(String))
  const tokens = list(
    fc.record({ accountIndex: fc.nat(4), mint: key, owner: key, uiTokenAmount: fc.record({ amount }) }),
  )
  const answer = fc.record({
    slot: mostly(fc.nat()),
    transaction: fc.record({ signatures: list(key), message: fc.record({ accountKeys: list(key) }) }),
    meta: fc.record({
      preBalances: list(fc.nat()),
      postBalances: list(fc.nat()),
      preTokenBalances: tokens,
      postTokenBalances: tokens,
    }),
  })
  let read = 0
  const holds = (value) => {
    const { success, output } = v.safeParse(Mined, value)
    if (!success) return true
    read++
    const isSigner = signatureBy(output, TOKEN) !== undefined
    const isNamed = output.transaction.message.accountKeys.includes(TOKEN)
    return [undefined, TOKEN].every(
      (mint) => isNamed || (!isSigner && movementOf(output, TOKEN, mint).units === 0n),
    )
  }
  t.execution(() => fc.assert(fc.property(answer, holds), RUNS))
  t.ok(read > 100)
})

test('Solana is off until config.json names it, and a testnet wallet gets devnet', (t) => {
  const solanaIn = (config) =>
    walletSettingsOf(parseConfig(config)).chains.find(({ name }) => name === 'solana')
  t.absent(solanaIn({}))
  t.absent(solanaIn({ chains: { solana: { enabled: false } } }))
  t.is(solanaIn({ chains: { Solana: {} } }).chainId, -101)
  t.is(solanaIn({ network: 'testnet', chains: { solana: {} } }).chainId, -103)
  t.exception(() => solanaIn({ chains: { solana: { gasless: true } } }), /no "gasless"/)
})
