import { bech32 } from '@scure/base'
import test from 'brittle'
import fc from 'fast-check'
import { PurserError } from '../../shared/errors.ts'
import { parseConnection } from '../../shared/families/lightning/connection.ts'
import { readChallenge } from '../../shared/families/lightning/l402.ts'
import { decodeInvoice } from '../../wallet/families/lightning/bolt11.ts'
import { attempt } from '../support/fuzz.js'
import { field, invoiceOf, PAYEE } from './invoice.js'

const RUNS = { numRuns: 200, seed: 1 }
const word = fc.integer({ min: 0, max: 31 })
const hash = Buffer.alloc(32, 9)
const decode = (text) => decodeInvoice(text, 'mainnet')

const edited = (text) =>
  fc
    .tuple(fc.nat(text.length), fc.nat(8), fc.string())
    .map(([at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut))

test('BOLT 11: amounts, expiry and the payee', (t) => {
  const amounts = {
    '': undefined,
    1: 10n ** 11n,
    '25m': 25n * 10n ** 8n,
    '2500u': 25n * 10n ** 7n,
    '7n': 700n,
    '10p': 1n,
  }
  for (const [amount, millisatoshis] of Object.entries(amounts))
    t.is(decode(invoiceOf({ prefix: `lnbc${amount}` })).millisatoshis, millisatoshis)
  const { payee, expiresAt } = decode(invoiceOf({ prefix: 'lnbc', time: 100, more: field(6, [1, 28]) }))
  t.alike([payee, expiresAt], [PAYEE, 160_000])
  for (const prefix of ['lnbc1p', 'lnbc01u', 'lnbc5x', 'lnbc21000001', 'lntb1u', 'lntbs1u', 'lnbcrt1u'])
    t.is(
      attempt(() => decode(invoiceOf({ prefix }))),
      undefined,
      prefix,
    )
  t.exception(() => decode(invoiceOf({ prefix: 'lnbc', features: [1, 0, 0, 0, 0, 0, 0] })), /AMP/)
  t.exception(() => decode(invoiceOf({ prefix: 'lnbc', more: field(1, bech32.toWords(hash)) })), /repeats/)
  t.exception(
    () => decode(invoiceOf({ prefix: 'lnbc', more: field(19, bech32.toWords(Buffer.alloc(33, 2))) })),
    /not signed/,
  )
})

test("fuzz: a changed invoice is refused or is no longer the payee's", (t) => {
  const { prefix, words } = bech32.decode(invoiceOf({ prefix: 'lnbc1u', time: 1, hash }), false)
  const changed = fc.property(fc.nat(words.length - 1), fc.integer({ min: 1, max: 31 }), (at, flip) => {
    const text = bech32.encode(prefix, words.with(at, words[at] ^ flip), false)
    return attempt(() => decode(text))?.payee !== PAYEE
  })
  const extended = fc.property(fc.array(word, { maxLength: 120 }), (more) => {
    const invoice = attempt(() => decode(invoiceOf({ prefix, time: 1, hash, more })))
    return (
      !invoice ||
      (invoice.payee === PAYEE && invoice.hash === hash.toString('hex') && invoice.millisatoshis === 100_000n)
    )
  })
  const random = fc.property(fc.array(word, { maxLength: 300, size: 'max' }), (all) => {
    return attempt(() => decode(bech32.encode(prefix, all, false)))?.payee !== PAYEE
  })
  for (const property of [changed, extended, random]) t.execution(() => fc.assert(property, RUNS))
})

test('fuzz: no error about a connection string quotes its secret', (t) => {
  const [wallet, secret] = ['ab'.repeat(32), 'cd'.repeat(32)]
  const text = `nostr+walletconnect://${wallet}?relay=wss%3A%2F%2Frelay.example&secret=${secret}`
  t.alike(parseConnection(` ${text}\r\n`), { wallet, secret, relays: ['wss://relay.example'] })
  t.exception(() => parseConnection(text.replace('wss', 'ws')), /relay starts/)
  const property = fc.property(edited(text), (given) => {
    try {
      const found = parseConnection(given)
      return /^[0-9a-f]{64}$/.test(found.secret) && !found.relays.join().includes(secret)
    } catch (error) {
      return error instanceof PurserError && !error.message.includes('cdcd')
    }
  })
  t.execution(() => fc.assert(property, RUNS))
})

test('fuzz: an L402 challenge gives a token that is safe in a header', (t) => {
  const header =
    'Basic realm="x", LSAT macaroon="b2xk", invoice="lnbc1", L402 version="0", token="AgE+/w==", invoice="lnbc2"'
  t.alike(readChallenge(header), { token: 'AgE+/w==', invoice: 'lnbc2', scheme: 'L402' })
  t.alike(readChallenge('LSAT invoice="lnbc1",macaroon="b2xk"'), {
    token: 'b2xk',
    invoice: 'lnbc1',
    scheme: 'LSAT',
  })
  t.is(readChallenge('Bearer token="a"'), undefined)
  const property = fc.property(edited(header), (given) =>
    /^[\w+/=-]+$/.test(readChallenge(given)?.token ?? 'none'),
  )
  t.execution(() => fc.assert(property, RUNS))
})
