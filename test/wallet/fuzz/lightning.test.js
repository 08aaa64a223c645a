// What a Lightning address's server, a relay and the owner's wallet may answer.
import 'bare-node-runtime/global'
import { schnorr, secp256k1 } from '@noble/curves/secp256k1.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { createServer } from 'bare-http1'
import ws from 'bare-ws'
import test from 'brittle'
import fc from 'fast-check'
import { invoiceFrom, parseLightningAddress } from '../../../wallet/families/lightning/address.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { openNode } from '../../../wallet/families/lightning/node.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { ciphersFor } from '../../../wallet/keys/nostr-ciphers.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { encrypt } from '../../../wallet/store/box.ts'
import { invoiceOf, PAYEE } from '../../lightning/invoice.js' with { imports: 'bare-node-runtime/imports' }
import { attempt, damaged, edited, holds, junk } from '../../support/fuzz.js'
import { listen, serve } from './server.js'

const toHex = (bytes) => Buffer.from(bytes).toString('hex')

test('a Lightning address is refused, or names one host and one step of a path', (t) =>
  holds(t, 2000, edited('lightning:Alice.B@shop.example:8443', [...'@/\\.:?#%a ', '..']), (text) => {
    const address = parseLightningAddress(text)
    return address && /^[^./\\?#%@\s][^/\\?#%@\s]*@[a-z0-9.-]+(:\d+)?$/.test(address)
  }))

test("a Lightning address's damaged answers are refused, or give an invoice for the amount asked", async (t) => {
  let terms
  let second
  const host = await serve(t, (path) => (path.startsWith('/.well-known/') ? terms : second))
  const sealed = { settings: { x402: { allowPrivateHosts: [host] } } }
  const wallet = { keys: { sandbox: true }, log() {}, policies: { current: () => ({ sealed }) } }
  const [right, wrong] = ['1u', '2u'].map((amount) => invoiceOf({ prefix: `lnbc${amount}`, time: 1 }))
  await holds(
    t,
    400,
    damaged({ tag: 'payRequest', minSendable: 1000, maxSendable: 1e9 }),
    // Only the path changes, so that every request stays on this server.
    edited('pay?id=1', [...'?&#%/ ']),
    fc.oneof(damaged({ pr: right }), fc.constantFrom({ pr: wrong }, { status: 'ERROR', reason: 'No' })),
    async (limits, path, invoice) => {
      terms = { ...limits, callback: `http://${host}/${path}` }
      second = JSON.stringify(invoice)
      const found = await attempt(() => invoiceFrom({ wallet, network: 'mainnet' }, `a@${host}`, 100_000n))
      return found && found.millisatoshis === 100_000n && found.payee === PAYEE
    },
  )
})

const [WALLET, CLIENT] = [2, 3].map((fill) => Buffer.alloc(32, fill))
const CIPHERS = ciphersFor(secp256k1.getSharedSecret(WALLET, secp256k1.getPublicKey(CLIENT)).subarray(1))
const WALLET_KEY = toHex(schnorr.getPublicKey(WALLET))

/** The wallet's signed response (NIP-47) to a request. */
function responseTo(id, said) {
  const content = CIPHERS.nip04.encrypt(JSON.stringify(said))
  const tags = [['e', id]]
  const hash = sha256(Buffer.from(JSON.stringify([0, WALLET_KEY, 1, 23195, tags, content])))
  const sig = toHex(schnorr.sign(hash, WALLET, Buffer.alloc(32)))
  return { id: toHex(hash), pubkey: WALLET_KEY, created_at: 1, kind: 23195, tags, content, sig }
}

/** The isolate's view of a wallet behind a relay, which answers each request with the messages of `answer(id)`. */
async function nodeBehindRelay(t, answer) {
  const http = createServer()
  new ws.Server({ server: http }).on('connection', (socket) => {
    t.teardown(() => socket.destroy())
    socket.on('error', () => {})
    socket.on('data', (data) => {
      const [type, subject] = JSON.parse(data)
      for (const message of type === 'REQ' ? [['EOSE', subject]] : answer(subject.id))
        socket.write(JSON.stringify(message))
    })
  })
  const key = Buffer.alloc(32, 1)
  const node = openNode(
    {
      keys: { keyFor: () => key },
      clock: { now: Date.now, sawBlock() {} },
      policies: { current: () => ({ sealed: { settings: { chains: [] } } }) },
    },
    {
      rpc: [`ws://${await listen(t, http)}`],
      connection: encrypt({ wallet: WALLET_KEY, secret: toHex(CLIENT) }, key),
      network: 'mainnet',
    },
  )
  t.teardown(node.close)
  return node
}

test("a wallet's damaged results over Nostr Wallet Connect are refused, or have whole amounts", async (t) => {
  let result
  const node = await nodeBehindRelay(t, (id) => [['EVENT', 'responses', responseTo(id, { result })]])
  const payment = { type: 'outgoing', state: 'SETTLED', preimage: 'ab', fees_paid: 10, settled_at: 1 }
  const isAmount = (value) => typeof value === 'bigint' && value >= 0n
  const isPayment = ({ state, fees_paid = 0n }) => isAmount(fees_paid) && !/[A-Z]/.test(state ?? '')
  for (const [method, sound, isSound] of [
    ['get_balance', { balance: 5000 }, ({ balance }) => isAmount(balance)],
    ['get_info', { network: 'mainnet', methods: ['pay_invoice'] }, ({ methods }) => Array.isArray(methods)],
    ['list_transactions', { transactions: [payment] }, ({ transactions }) => transactions.every(isPayment)],
  ])
    await holds(t, 40, damaged(sound), (given) => {
      result = given
      return attempt(async () => isSound(await node.call(method)))
    })
})

test('nothing that a relay adds or alters is taken for a response', async (t) => {
  const [forged, genuine] = [1, 2].map((balance) => ({ result: { balance } }))
  let noise
  const node = await nodeBehindRelay(t, (id) => [
    ...noise.map((message) => JSON.parse(JSON.stringify(message ?? null).replaceAll('REQUEST', id))),
    ['EVENT', 'responses', responseTo(id, genuine)],
  ])
  // The wallet signed this for another request, and the relay points it at the open one.
  const replayed = { ...responseTo('00'.repeat(32), forged), tags: [['e', 'REQUEST']] }
  const events = [replayed, { ...replayed, kind: 13194 }].map((event) =>
    damaged(['EVENT', 'responses', event]),
  )
  const aMessage = fc.oneof(...events, junk)
  await holds(t, 40, fc.array(aMessage, { minLength: 5 }), async (messages) => {
    noise = messages
    return (await node.call('get_balance')).balance === 2n
  })
})

test('NIP-44: any text comes back, and a damaged payload gives no other', async (t) => {
  const { encrypt, decrypt } = CIPHERS.nip44_v2
  const aText = fc.string({ unit: 'binary', minLength: 1, maxLength: 300, size: 'max' })
  await holds(t, 100, aText, (text) => decrypt(encrypt(text)) === text)
  await holds(t, 300, edited(encrypt('paid')), (payload) => {
    try {
      return decrypt(payload) === 'paid'
    } catch {
      // The signer takes any error here for a response that cannot be read.
    }
  })
})
