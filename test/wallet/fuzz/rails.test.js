// What a Solana node and an RGB node may answer, read by the isolate's own clients.
import 'bare-node-runtime/global'
import test from 'brittle'
import fc from 'fast-check'
import * as v from 'valibot'
import { ACCESS_KEY } from '../../../shared/families/rgb/chain.ts'
import { ExactJson, exactJsonOf } from '../../../shared/families/rgb/json.ts'
import { GENESIS, SOLANA } from '../../../shared/families/solana/chains.ts'
import { TOKEN } from '../../../shared/families/solana/programs.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { ask } from '../../../wallet/families/rgb/node.ts' with { imports: 'bare-node-runtime/imports' }
import * as solana from '../../../wallet/families/solana/rpc.ts' with { imports: 'bare-node-runtime/imports' }
import { encrypt } from '../../../wallet/store/box.ts'
import { anyText, attempt, damaged, edited, holds } from '../../support/fuzz.js'
import { serve, serveRpc } from './server.js'

const isCount = (value) => Number.isInteger(value) && value >= 0
const accountOf = (bytes) => ({
  context: { slot: 5 },
  value: [
    { lamports: 1, owner: TOKEN, executable: false, data: [Buffer.alloc(bytes, 1).toString('base64')] },
  ],
})

/** For each read: sound results by method, and whether what it makes of any others is sound. */
const SOLANA_READS = {
  'a token account': [
    { getMultipleAccounts: accountOf(165) },
    async (node) => {
      const { slot, accounts } = await solana.readAccounts(node, [TOKEN], 'confirmed')
      return isCount(slot) && accounts.length === 1 && (solana.holdingIn(accounts[0])?.units ?? 0n) >= 0n
    },
  ],
  'the tip': [
    { getEpochInfo: { absoluteSlot: 5, blockHeight: 4 }, getMultipleAccounts: accountOf(40) },
    async (node) => Object.values(await solana.readTip(node)).every(Number.isInteger),
  ],
  'a blockhash': [
    { getLatestBlockhash: { context: { slot: 5 }, value: { blockhash: TOKEN, lastValidBlockHeight: 9 } } },
    async (node) => {
      const { blockhash, slot, lastValidHeight } = await solana.readLifetime(node)
      return /^\w{32,44}$/.test(blockhash) && [slot, lastValidHeight].every(isCount)
    },
  ],
  'recent fees': [
    { getRecentPrioritizationFees: [{ prioritizationFee: 1 }, { prioritizationFee: 50_000 }] },
    async (node) => {
      const price = await solana.readUnitPrice(node, [])
      return isCount(price) && price <= 2_000_000
    },
  ],
  'a history': [
    { getSignaturesForAddress: [7, 2].map((slot) => ({ signature: TOKEN, slot, confirmationStatus: null })) },
    async (node) =>
      (await solana.listSince(node, TOKEN, { slot: 5 }, {})).every(({ slot }) => isCount(slot - 5)),
  ],
}

for (const [name, [sound, isSound]] of Object.entries(SOLANA_READS))
  test(`a Solana node's damaged answer is refused, or within bounds: ${name}`, async (t) => {
    let results
    const result = (method) => (method === 'getGenesisHash' ? GENESIS.get(SOLANA.chainId) : results?.[method])
    const { any: node } = solana.createNodes({ ...SOLANA, rpc: [await serveRpc(t, result)] })
    await holds(t, 300, damaged(sound), (given) => {
      results = given
      return attempt(() => isSound(node))
    })
  })

test('RGB: amounts of 64 bits keep every digit, and no text becomes a number', (t) => {
  const texts = fc.oneof(anyText, edited('a"1\\"2\\')).filter((text) => !text.includes('\0'))
  return holds(t, 1000, fc.bigInt(0n, 2n ** 64n - 1n), texts, (amount, text) => {
    const json = exactJsonOf({ text, amounts: [amount] })
    const read = v.parse(ExactJson, json)
    return read.text === text && read.amounts[0] === String(amount) && json.endsWith(`[${amount}]}`)
  })
})

const RGB_ANSWERS = {
  assetbalance: { settled: 5, spendable: 5 },
  btcbalance: { vanilla: { settled: 5 } },
  decodergbinvoice: {
    recipient_id: 'bcrt:utxob:a',
    recipient_type: 'Blind',
    asset_id: 'rgb:a',
    assignment: { type: 'Fungible', value: 5 },
    network: 'Regtest',
    expiration_timestamp: 1,
    transport_endpoints: ['proxy'],
  },
  estimatefee: { fee_rate: 2.5 },
  listassets: { nia: [{ asset_id: 'rgb:a', ticker: 'A', name: 'A', issued_supply: 5 }] },
  listtransfers: {
    transfers: [
      {
        idx: 1,
        created_at: 1,
        kind: 'Send',
        status: 'Settled',
        txid: 'ab',
        recipient_id: 'a',
        updated_at: 2,
        assignments: [{ type: 'Fungible', value: 5 }],
      },
    ],
  },
}

function isSoundRgb(value, key) {
  if (/^(settled|spendable|value|issued_supply|idx)$/.test(key))
    return typeof value === 'bigint' && value >= 0n
  if (key === 'fee_rate') return value >= 0 && value <= 1000
  if (/^(asset_id|txid|network)$/.test(key)) return value === null || /^[!-~]+$/.test(value)
  return (
    typeof value !== 'object' || Object.entries(value ?? {}).every(([key, each]) => isSoundRgb(each, key))
  )
}

test("an RGB node's damaged answer is refused, or has whole amounts and plain ids", async (t) => {
  let body
  const url = `http://${await serve(t, () => body)}`
  const key = Buffer.alloc(32, 1)
  const rgb = {
    wallet: { keys: { keyFor: (purpose) => purpose === ACCESS_KEY && key } },
    chain: { rpc: [url], connection: encrypt({ url, rgbToken: '' }, key) },
  }
  for (const [path, sound] of Object.entries(RGB_ANSWERS))
    await holds(
      t,
      200,
      fc.oneof(damaged(sound).map(JSON.stringify), edited(JSON.stringify(sound))),
      (text) => {
        body = text
        return attempt(async () => isSoundRgb(await ask(rgb, path)))
      },
    )
})
