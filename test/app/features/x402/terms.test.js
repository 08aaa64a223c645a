import test from 'brittle'
import fc from 'fast-check'
import * as v from 'valibot'
import { readOffers } from '../../../../app/features/x402/terms.ts'
import { parseAmount } from '../../../../shared/money/amount.ts'
import { findChain, KNOWN_CHAINS } from '../../../../shared/money/assets.ts'
import { PurchaseRequest } from '../../../../shared/x402/request.ts'
import { SEED } from '../../../support/seed.js'

const [{ address: asset }] = findChain(KNOWN_CHAINS, 'plasma').tokens
const OFFER = {
  scheme: 'exact',
  network: 'eip155:9745',
  amount: '10000',
  maxAmountRequired: '10000',
  asset,
  payTo: `0x${'ab'.repeat(20)}`,
  maxTimeoutSeconds: 60,
  extra: { name: 'USDT0', version: '1' },
}

const inHeader = (text) => ({
  headers: { 'payment-required': Buffer.from(text).toString('base64') },
  body: Buffer.alloc(0),
})
const inBody = (text) => ({ headers: {}, body: Buffer.from(text) })
const termsWith = (changes, x402Version = 2) =>
  JSON.stringify({ x402Version, accepts: [{ ...OFFER, ...changes }] })

function read(answer) {
  try {
    return readOffers(answer, KNOWN_CHAINS)
  } catch (error) {
    if (error.code !== 'unpayable') throw error
    return []
  }
}

test('an amount is whole base units in digits, and nothing else is read as one', (t) => {
  t.is(read(inHeader(termsWith({})))[0].price.amount, '0.01')
  t.is(read(inBody(`\ufeff${termsWith({ network: 'plasma' }, 1)}`))[0].price.amount, '0.01')
  for (const amount of ['0', '-1', '1.5', '1e6', '0x10', ' 1', '', 10000, '9'.repeat(70), undefined]) {
    t.alike(read(inHeader(termsWith({ amount }))), [], `${amount}`)
  }
})

test('terms that are nested without end get no offer', (t) => {
  const deep = `${'['.repeat(80_000)}${']'.repeat(80_000)}`
  t.alike(read(inHeader(termsWith({}).replace('{', `{"extensions":${deep},`))), [])
})

test('any terms give a refusal, or offers that say exactly what the seller wrote', (t) => {
  const odd = fc.oneof(fc.jsonValue(), fc.bigInt().map(String), fc.nat().map(String), fc.constant(undefined))
  const changes = fc.dictionary(fc.constantFrom(...Object.keys(OFFER), '__proto__'), odd, { maxKeys: 2 })
  const place = fc.constantFrom(inHeader, inBody)
  let offered = 0
  fc.assert(
    fc.property(changes, fc.constantFrom(1, 2, 2, 3, '2', null), place, (changed, version, put) => {
      const written = { ...OFFER, ...changed }
      return read(put(termsWith(changed, version))).every(({ price }) => {
        offered++
        const units = version === 2 ? written.amount : written.maxAmountRequired
        return (
          [1, 2].includes(version) &&
          v.is(PurchaseRequest, {
            type: 'x402',
            ...price,
            url: 'https://a.example/',
            call: '0'.repeat(64),
          }) &&
          parseAmount(price.amount) === BigInt(units) * 10n ** 12n &&
          price.to.toLowerCase() === written.payTo
        )
      })
    }),
    { seed: SEED, numRuns: 3000 },
  )
  const noise = fc.oneof(fc.json(), fc.uint8Array())
  fc.assert(
    fc.property(noise, place, (bytes, put) => read(put(bytes)).length === 0),
    { seed: SEED, numRuns: 1000 },
  )
  t.ok(offered > 100)
})
