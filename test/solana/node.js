// A Solana node for tests: LiteSVM, which is the real runtime, behind the JSON-RPC calls that clients use.
// LiteSVM has no blocks, so slots, finality and the expiry of blockhashes are kept here.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { base58 } from '@scure/base'
import * as kit from '@solana/kit'
import { Account, FailedTransactionMetadata, LiteSvm } from 'litesvm/dist/internal.js'
import { SOLANA } from '../../shared/families/solana/chains.ts'
import { TOKEN, tokenAccountOf } from '../../shared/families/solana/programs.ts'
import { parseAmount, toBaseUnits } from '../../shared/money/amount.ts'
import { findAsset } from '../../shared/money/assets.ts'
import { compileTransfer } from '../../wallet/keys/solana-message.ts'

const GENESIS = '5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d'
const BLOCKHASH_LIFE = 150
const SLOT_MS = 400

const refusal = (code, message) => Object.assign(new Error(message), { code })

/** The address of a new wallet, whose key is thrown away. */
export const newAddress = async () => (await kit.generateKeyPairSigner()).address

/**
 * A transaction is finalized as it lands, unless `holdsFinality` is set. With `ticking`, slots pass in real
 * time, and otherwise only with transactions and `advance`. `intercept(method, params, answer, path)` may
 * stand in for any call.
 */
export async function startSolana({ ticking = false, now = Date.now } = {}) {
  const svm = new LiteSvm()
  svm.setBlockhashCheck(false)
  const mined = []
  const lastValid = new Map()
  const hashes = new Map()
  let slot = 1000
  let finalSlot = slot

  const accountAt = (address) => svm.getAccount(base58.decode(address))
  const put = (address, lamports, data) =>
    svm.setAccount(base58.decode(address), new Account(lamports, data, base58.decode(TOKEN), false, 0n))
  const slotAt = ({ commitment = 'finalized' } = {}) => (commitment === 'finalized' ? finalSlot : slot)
  const inContext = (value, options) => ({ context: { slot: slotAt(options) }, value })
  const statusOf = (entry) => (entry.slot <= finalSlot ? 'finalized' : 'confirmed')
  const find = (txid) => mined.find(({ transaction }) => transaction.signatures[0] === txid)

  function advance(slots = 1) {
    slot += slots
    if (!node.holdsFinality) finalSlot = slot
  }

  function holdingAt(address) {
    const account = accountAt(address)
    const data = Buffer.from(account?.data() ?? [])
    if (data.length !== 165) return undefined
    const [mint, owner] = [0, 32].map((at) => base58.encode(data.subarray(at, at + 32)))
    return { mint, owner, uiTokenAmount: { amount: `${data.readBigUInt64LE(64)}`, decimals: 6 } }
  }

  function describe(address, { dataSlice } = {}) {
    const account = accountAt(address)
    if (!account || account.lamports() === 0n) return null
    const data = Buffer.from(account.data())
    if (address.startsWith('SysvarC1ock')) data.writeBigInt64LE(BigInt(Math.floor(now() / 1000)), 32)
    return {
      lamports: Number(account.lamports()),
      owner: base58.encode(account.owner()),
      executable: account.executable(),
      data: [data.subarray(0, dataSlice?.length).toString('base64'), 'base64'],
      rentEpoch: 0,
      space: data.length,
    }
  }

  function decode(raw) {
    const bytes = Buffer.from(raw, 'base64')
    const { messageBytes, signatures } = kit.getTransactionDecoder().decode(bytes)
    const { staticAccounts, lifetimeToken } = kit.getCompiledTransactionMessageDecoder().decode(messageBytes)
    const signed = Object.values(signatures).map((each) => base58.encode(each ?? new Uint8Array(64)))
    return { bytes, accountKeys: staticAccounts, signatures: signed, blockhash: lifetimeToken }
  }

  function simulate(raw, sigVerify = true) {
    const { bytes, signatures, blockhash } = decode(raw)
    if (find(signatures[0])) return 'This transaction has already been processed'
    if (!(lastValid.get(blockhash) > slot)) return 'Blockhash not found'
    svm.setSigverify(sigVerify)
    const result = svm.simulateVersionedTransaction(bytes)
    svm.setSigverify(true)
    return result instanceof FailedTransactionMetadata ? result.toString().slice(0, 300) : null
  }

  function send(raw, { skipPreflight } = {}) {
    const error = simulate(raw)
    if (error && !(skipPreflight && error.includes('InstructionError')))
      throw refusal(-32002, `Transaction simulation failed: ${error}`)
    const { bytes, accountKeys, signatures } = decode(raw)
    const lamports = () => accountKeys.map((key) => Number(accountAt(key)?.lamports() ?? 0))
    const tokens = () =>
      accountKeys.flatMap((key, accountIndex) => (holdingAt(key) ? { accountIndex, ...holdingAt(key) } : []))
    const before = { preBalances: lamports(), preTokenBalances: tokens() }
    const failed = svm.sendVersionedTransaction(bytes) instanceof FailedTransactionMetadata
    advance()
    const err = failed ? { InstructionError: [2, 'Custom'] } : null
    const meta = { err, ...before, postBalances: lamports(), postTokenBalances: tokens() }
    const blockTime = Math.floor(now() / 1000)
    mined.push({ slot, blockTime, transaction: { signatures, message: { accountKeys } }, meta })
    return signatures[0]
  }

  const methods = {
    getGenesisHash: () => GENESIS,
    getEpochInfo: (options) => ({ absoluteSlot: slotAt(options), blockHeight: slotAt(options) }),
    getFirstAvailableBlock: () => node.firstSlot,
    getLatestBlockhash(options) {
      if (!hashes.has(slot)) hashes.set(slot, base58.encode(randomBytes(32)))
      lastValid.set(hashes.get(slot), slot + BLOCKHASH_LIFE)
      return inContext({ blockhash: hashes.get(slot), lastValidBlockHeight: slot + BLOCKHASH_LIFE }, options)
    },
    isBlockhashValid(hash, options) {
      const age = slotAt(options) - (lastValid.get(hash) - BLOCKHASH_LIFE)
      return inContext(age >= 0 && age < BLOCKHASH_LIFE, options)
    },
    getMinimumBalanceForRentExemption: (size) => Number(svm.minimumBalanceForRentExemption(BigInt(size))),
    getRecentPrioritizationFees: () => [{ slot, prioritizationFee: node.unitPrice }],
    getFeeForMessage: (_, options) => inContext(5000, options),
    getAccountInfo: (address, options) => inContext(describe(address, options), options),
    getMultipleAccounts: (addresses, options) =>
      inContext(
        addresses.map((address) => describe(address, options)),
        options,
      ),
    getBalance: (address, options) => inContext(describe(address)?.lamports ?? 0, options),
    getTokenAccountBalance: (address, options) => inContext(holdingAt(address)?.uiTokenAmount, options),
    getSignaturesForAddress(address, { until, before, limit = 1000, ...options } = {}) {
      const all = mined
        .filter((entry) => entry.slot >= node.firstSlot && entry.slot <= slotAt(options))
        .filter(({ transaction }) => transaction.message.accountKeys.includes(address))
        .map((entry) => ({
          signature: entry.transaction.signatures[0],
          slot: entry.slot,
          err: entry.meta.err,
          confirmationStatus: statusOf(entry),
        }))
        .reverse()
      const [start, end] = [before, until].map((txid) => all.findIndex(({ signature }) => signature === txid))
      return all.slice(start + 1, end < 0 ? undefined : end).slice(0, limit)
    },
    getTransaction: (txid) => find(txid) ?? null,
    getSignatureStatuses: (txids) =>
      inContext(
        txids
          .map(find)
          .map((entry) =>
            entry ? { slot: entry.slot, err: entry.meta.err, confirmationStatus: statusOf(entry) } : null,
          ),
      ),
    simulateTransaction: (raw, { sigVerify = false } = {}) =>
      inContext({ err: simulate(raw, sigVerify), logs: [] }),
    sendTransaction: send,
  }

  async function answer({ id, method, params = [] }, url) {
    function honestly() {
      if (!Object.hasOwn(methods, method)) throw refusal(-32601, 'Method not found')
      if (params.at(-1)?.minContextSlot > slotAt(params.at(-1)))
        throw refusal(-32016, 'Minimum context slot has not been reached')
      return methods[method](...params)
    }
    try {
      return {
        jsonrpc: '2.0',
        id,
        result: await (node.intercept?.(method, params, honestly, url) ?? honestly()),
      }
    } catch ({ code = -32603, message }) {
      return { jsonrpc: '2.0', id, error: { code, message } }
    }
  }

  const server = createServer(async (request, response) => {
    try {
      const calls = JSON.parse(await text(request))
      await node.beforeAnswer?.(calls)
      const one = (call) => answer(call, request.url)
      const answers = await (Array.isArray(calls) ? Promise.all(calls.map(one)) : one(calls))
      response.setHeader('content-type', 'application/json').end(JSON.stringify(answers))
    } catch {
      response.destroy()
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const ticker = ticking ? setInterval(advance, SLOT_MS) : undefined

  // The mints are at their mainnet addresses, and a faucet holds their whole supply.
  const faucet = await kit.generateKeyPairSigner()
  svm.airdrop(base58.decode(faucet.address), 900_000n * 10n ** 9n)
  for (const { address, decimals } of SOLANA.tokens) {
    const mint = Buffer.alloc(82)
    mint.writeBigUInt64LE(10n ** 15n, 36)
    mint.set([decimals, 1], 44)
    put(address, 10_000_000n, mint)
    const holding = Buffer.alloc(165)
    holding.set([...base58.decode(address), ...base58.decode(faucet.address)])
    holding.writeBigUInt64LE(10n ** 15n, 64)
    holding[108] = 1
    put(tokenAccountOf(faucet.address, address), 10_000_000n, holding)
  }

  const node = {
    name: 'solana',
    url: `http://127.0.0.1:${server.address().port}`,
    tokens: Object.fromEntries(SOLANA.tokens.map(({ symbol, address }) => [symbol, address])),
    faucet: faucet.address,
    firstSlot: 0,
    unitPrice: 0,
    mined,
    advance,
    send,
    slot: () => slot,
    /** Lets every blockhash so far expire. */
    expire: () => advance(2 * BLOCKHASH_LIFE),
    /** In base units. */
    balanceOf(owner, symbol) {
      const mint = node.tokens[symbol]
      if (!mint) return accountAt(owner)?.lamports() ?? 0n
      return BigInt(holdingAt(tokenAccountOf(owner, mint))?.uiTokenAmount.amount ?? 0)
    },
    /** Freezes a token account, as its issuer can. */
    freeze(owner, symbol) {
      const address = tokenAccountOf(owner, node.tokens[symbol])
      put(address, accountAt(address).lamports(), Buffer.from(accountAt(address).data()).fill(2, 108, 109))
    },
    /** Pays from the faucet, by real transactions. */
    async fund(to, amounts) {
      for (const [symbol, amount] of Object.entries(amounts)) {
        const asset = findAsset(SOLANA, symbol)
        const units = `${toBaseUnits(parseAmount(amount), asset)}`
        const opensAccount = symbol !== 'SOL' && !holdingAt(tokenAccountOf(to, asset.address))
        const { blockhash } = methods.getLatestBlockhash().value
        const unsigned = compileTransfer(
          faucet.address,
          { asset, to, units, opensAccount, unitPrice: 0 },
          blockhash,
        )
        send(kit.getBase64EncodedWireTransaction(await kit.signTransaction([faucet.keyPair], unsigned)))
      }
    },
    async stop() {
      clearInterval(ticker)
      server.close().closeAllConnections()
    },
  }
  return node
}
