// A wallet service of NIP-47 whose payments are only entries in a list. Like Alby Hub, it pays a request
// whatever its expiration tag says. Its NIP-44 is written on Node's own ciphers, apart from the product's.
import { createCipheriv, createDecipheriv, createHash, createHmac, hkdfSync, randomBytes } from 'node:crypto'
import { schnorr, secp256k1 } from '@noble/curves/secp256k1.js'
import { decodeInvoice } from '../../wallet/families/lightning/bolt11.ts'
import { invoiceOf } from './invoice.js'
import { startRelay } from './relay.js'

const hex = (bytes) => Buffer.from(bytes).toString('hex')
const sha256 = (data) => createHash('sha256').update(data).digest()
const through = (cipher, data) => Buffer.concat([cipher.update(data), cipher.final()])

function schemesFor(shared) {
  function keysFor(nonce) {
    const keys = Buffer.from(hkdfSync('sha256', shared, 'nip44-v2', nonce, 76))
    const iv = Buffer.concat([Buffer.alloc(4), keys.subarray(32, 44)])
    return {
      xor: (data) => through(createCipheriv('chacha20', keys.subarray(0, 32), iv), data),
      macOf: (data) => createHmac('sha256', keys.subarray(44)).update(nonce).update(data).digest(),
    }
  }
  return {
    nip04: {
      encrypt(text, iv = randomBytes(16)) {
        const encrypted = through(createCipheriv('aes-256-cbc', shared, iv), Buffer.from(text))
        return `${encrypted.toString('base64')}?iv=${iv.toString('base64')}`
      },
      decrypt(content) {
        const [encrypted, iv] = content.split('?iv=').map((part) => Buffer.from(part, 'base64'))
        return `${through(createDecipheriv('aes-256-cbc', shared, iv), encrypted)}`
      },
    },
    nip44_v2: {
      encrypt(text, nonce = randomBytes(32)) {
        const length = Buffer.byteLength(text)
        const chunk = length <= 256 ? 32 : 2 ** Math.ceil(Math.log2(length)) / 8
        const padded = Buffer.alloc(2 + chunk * Math.ceil(length / chunk))
        padded.write(text, padded.writeUInt16BE(length))
        const { xor, macOf } = keysFor(nonce)
        return Buffer.concat([Buffer.of(2), nonce, xor(padded), macOf(xor(padded))]).toString('base64')
      },
      decrypt(content) {
        const payload = Buffer.from(content, 'base64')
        const { xor, macOf } = keysFor(payload.subarray(1, 33))
        const encrypted = payload.subarray(33, -32)
        if (!macOf(encrypted).equals(payload.subarray(-32))) throw new Error('A wrong MAC')
        const padded = xor(encrypted)
        return padded.toString('utf8', 2, 2 + padded.readUInt16BE())
      },
    },
  }
}

/**
 * It takes the schemes in `offers`, and says so in an info event if it `announces`. While `withholds` is
 * set, the relay keeps payment requests in `withheld`. `offsetMs` moves the wallet's clock, and
 * `refusal` is the error code with which it declines payments. With `onlyLists` its lookup misses payments,
 * and with `isPending` it shows them as under way. `failed` are the hashes of failed tries, which it lists first,
 * in pages of at most `pageLength`.
 */
export async function startStandIn(t, { offers = ['nip44_v2', 'nip04'], announces = true } = {}) {
  const relay = await startRelay()
  t.teardown(relay.close, { order: 1 })
  const [key, secret] = [randomBytes(32), randomBytes(32)]
  const [pubkey, client] = [key, secret].map((each) => hex(schnorr.getPublicKey(each)))
  const schemes = schemesFor(secp256k1.getSharedSecret(key, Buffer.from(`02${client}`, 'hex')).subarray(1))
  const preimages = new Map()
  const paidAt = new Map()
  const entryOf = (payment_hash) => ({
    type: 'outgoing',
    payment_hash,
    amount: standIn.amounts[payment_hash],
    ...(standIn.isPending
      ? { state: 'pending' }
      : { state: 'settled', preimage: preimages.get(payment_hash) }),
  })

  function publish(kind, tags, content) {
    const created_at = Math.floor((Date.now() + standIn.offsetMs) / 1000)
    const id = sha256(JSON.stringify([0, pubkey, created_at, kind, tags, content]))
    relay.publish({ id: hex(id), pubkey, created_at, kind, tags, content, sig: hex(schnorr.sign(id, key)) })
  }

  const methods = {
    get_info: () => ({
      result: { pubkey: 'one-node-for-all', network: 'regtest', methods: Object.keys(methods) },
    }),
    get_balance: () => ({ result: { balance: 1e9 } }),
    list_transactions({ unpaid, from = 0, offset = 0, limit = Number.POSITIVE_INFINITY }) {
      if (standIn.failsToList) return { error: { code: 'INTERNAL' } }
      const failed = unpaid ? standIn.failed.map((payment_hash) => ({ payment_hash, state: 'failed' })) : []
      const paid = standIn.paid.filter((hash) => from <= (paidAt.get(hash) ?? from)).map(entryOf)
      const transactions = [...failed, ...paid.reverse()].slice(
        offset,
        offset + Math.min(limit, standIn.pageLength),
      )
      return { result: { transactions } }
    },
    lookup_invoice({ payment_hash: hash }) {
      standIn.lookups++
      if (standIn.failed.includes(hash)) return { result: { payment_hash: hash, state: 'failed' } }
      if (standIn.onlyLists || !standIn.paid.includes(hash)) return { error: { code: 'NOT_FOUND' } }
      return { result: entryOf(hash) }
    },
    make_invoice({ amount }) {
      standIn.made.push(invoiceOf({ prefix: `lnbcrt${amount * 10}p` }))
      return { result: { invoice: standIn.made.at(-1) } }
    },
    pay_invoice({ invoice, amount }) {
      const { hash, millisatoshis } = decodeInvoice(invoice, 'regtest')
      if (standIn.refusal) return { error: { code: standIn.refusal } }
      if (standIn.paid.includes(hash)) return { error: { code: 'QUOTA_EXCEEDED' } }
      standIn.paid.push(hash)
      paidAt.set(hash, (Date.now() + standIn.offsetMs) / 1000)
      standIn.amounts[hash] = amount ?? Number(millisatoshis)
      return { result: { preimage: preimages.get(hash), fees_paid: 0 } }
    },
  }

  function serve(event, { isAnswerLost = false } = {}) {
    const scheme = event.tags.find(([name]) => name === 'encryption')?.[1] ?? 'nip04'
    const tags = Object.entries({ p: client, e: event.id })
    const respond = (body, how = scheme) => publish(23195, tags, schemes[how].encrypt(JSON.stringify(body)))
    standIn.used.add(scheme)
    if (!offers.includes(scheme)) return respond({ error: { code: 'UNSUPPORTED_ENCRYPTION' } }, offers[0])
    const { method, params } = JSON.parse(schemes[scheme].decrypt(event.content))
    if (method === 'pay_invoice' && standIn.withholds) standIn.withheld.push(event)
    else if (isAnswerLost) methods[method](params)
    else respond({ result_type: method, ...methods[method](params) })
  }

  const standIn = {
    connection: `nostr+walletconnect://${pubkey}?relay=${relay.url}&secret=${hex(secret)}`,
    used: new Set(),
    paid: [],
    failed: [],
    pageLength: 100,
    amounts: {},
    made: [],
    lookups: 0,
    failsToList: false,
    refusal: undefined,
    withholds: false,
    withheld: [],
    offsetMs: 0,
    serve,
    /** An invoice for 10 sat that is good for an hour. */
    invoice: () => standIn.invoiceWith({}),
    invoiceWith(terms) {
      const preimage = randomBytes(32)
      const hash = sha256(preimage)
      preimages.set(hex(hash), hex(preimage))
      return { invoice: invoiceOf({ prefix: 'lnbcrt100n', hash, ...terms }), hash: hex(hash) }
    },
  }
  relay.drops = (event) => void (event.kind === 23194 && serve(event))
  if (announces) publish(13194, [['encryption', offers.join(' ')]], Object.keys(methods).join(' '))
  return standIn
}
