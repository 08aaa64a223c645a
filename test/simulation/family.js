// A family for the chain in memory. It has only what the core asks of every family.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { formatAmount, larger, parseAmount } from '../../shared/money/amount.ts'
import { receive } from '../../wallet/core/arrivals.ts'
import { redeem } from '../../wallet/keys/grant.ts'
import { CONFIRMATIONS } from './chain.js'

export const CHAIN = {
  name: 'memory',
  chainId: 1,
  rpc: [],
  coin: { symbol: 'ETH' },
  tokens: [{ symbol: 'USDT' }],
}

const inCoin = (fee) => ({ symbol: 'ETH', amount: formatAmount(BigInt(fee)) })
const lastOf = ({ work }) => work.attempts.at(-1)

/** `ask(read)` puts a question to the node, which may be slow or lose the question or its answer. */
export function memoryPlugins({ chain, ask, suggestedFee, onSigned }) {
  async function openAccount(wallet) {
    const { store, clock } = wallet
    let nextNonce = (await store.get('nonce', v.number())) ?? 0
    let readUpTo = (await store.get('read', v.number())) ?? 0

    function sign(grant, transaction) {
      const token = transaction.cancels
        ? undefined
        : { to: transaction.to, amount: parseAmount(transaction.amount) }
      redeem(grant, { chainId: CHAIN.chainId, fee: BigInt(transaction.fee), token })
      const signed = { ...transaction, hash: JSON.stringify(transaction) }
      onSigned(signed)
      // As real rails note a nonce or a transaction id while they sign.
      store.put(`signed/${signed.hash}`, signed.hash)
      return signed
    }

    function readHead() {
      clock.sawBlock(chain.blocks.at(-1).at)
      return chain.head()
    }

    function sight(record, head) {
      const mined = record.work.attempts.find(({ hash }) => chain.minedAs(hash) !== undefined)
      const last = lastOf(record)
      if (!mined)
        return [
          { record, state: 'unmined', isMissing: !chain.isPooled(last), hasStalled: head - last.block >= 2 },
        ]
      const block = chain.minedAs(mined.hash)
      if (head - block + 1 < CONFIRMATIONS) return []
      const outcome = {
        status: mined.cancels ? 'failed' : 'confirmed',
        txHash: mined.hash,
        feePaid: inCoin(mined.fee),
      }
      const anchor = { block, hashes: [chain.blocks[block].hash] }
      const conclusion = { outcome, anchor, blockTimeMs: chain.blocks[head].at }
      return [{ record, state: 'decided', conclude: async () => conclusion }]
    }

    async function readDeposits() {
      const blocks = await ask(() => chain.blocks.slice(0, chain.head() - CONFIRMATIONS + 2))
      const from = Math.max(0, readUpTo - 8)
      const found = blocks.slice(from).flatMap((block, at) => block.deposits.map((each) => [each, from + at]))
      for (const [{ hash, amount }, block] of found) {
        if (await store.get(hash, v.boolean())) continue
        store.put(hash, true)
        const arrival = {
          chain: CHAIN.name,
          symbol: 'USDT',
          amount,
          txHash: hash,
          block,
          arrivedAt: blocks[block].at,
        }
        receive(wallet, follower, hash, { block, hashes: [blocks[block].hash] }, arrival)
      }
      readUpTo = blocks.length
      if (found.length > 0) store.put('read', readUpTo)
    }

    const follower = await wallet.tracker.follow(CHAIN.chainId, {
      name: 'memory',
      hold({ work }) {
        store.put(`recorded/${work.attempts.at(-1).hash}`, true)
        if (work.attempts[0].nonce >= nextNonce) store.put('nonce', ++nextNonce)
      },
      async observe(open) {
        const looking = ask(() => {
          const head = readHead()
          return open.flatMap((record) => sight(record, head))
        })
        const [sightings] = await Promise.all([looking, readDeposits().catch(() => {})])
        return { sightings, pauseMs: 100 }
      },
      async send(record) {
        const reason = await ask(() => chain.take(lastOf(record)))
        return reason && { reason, curable: true }
      },
      async reprice(record, { cancel, byOwner, refusal }) {
        const last = lastOf(record)
        const [suggested, block] = await ask(() => [suggestedFee(), chain.head()])
        const wanted = larger(suggested, BigInt(/\d+/.exec(refusal?.reason) ?? 0))
        if (!byOwner && !refusal && wanted <= BigInt(last.fee)) return () => []
        const fee = `${larger(wanted, (BigInt(last.fee) * 9n) / 8n)}`
        const next = { ...last, hash: undefined, fee, block, cancels: cancel || last.cancels }
        const resigning = {
          record,
          fee: inCoin(fee),
          sign: async (grant) => void record.work.attempts.push(sign(grant, next)),
        }
        return () => (lastOf(record) === last ? [resigning] : [])
      },
      check: (anchors) =>
        ask(() =>
          [...anchors].flatMap(([id, { block, hashes }]) => {
            if (chain.blocks[block].hash !== hashes[0]) return { id, state: 'undone' }
            return chain.head() - block > 20 ? { id, state: 'final' } : []
          }),
        ),
      reverse:
        async (hash, { block }) =>
        () => {
          store.put(hash, undefined)
          readUpTo = Math.min(readUpTo, block)
          store.put('read', readUpTo)
        },
    })

    async function planPayment({ amount, to }) {
      const [fee, block] = await ask(() => [suggestedFee(), readHead()])
      const summary = `Pay ${amount} USDT to ${to}`
      const money = { chain: CHAIN.name, symbol: 'USDT', amount, fee: inCoin(fee) }
      return {
        action: { type: 'payment', sink: 'evm-transfer', summary, spends: true, to, ...money },
        objections: () => [],
        sign: async (grant, earlier) => ({
          rail: 'memory',
          attempts: [sign(grant, { nonce: nextNonce + earlier.length, to, amount, fee: `${fee}`, block })],
        }),
      }
    }
    return { chain: CHAIN, address: 'the wallet', planPayment, problem() {} }
  }

  return {
    openAccount,
    parse: (wallet, request) => ({
      request,
      plan: () => wallet.accounts.get(CHAIN.chainId).planPayment(request),
    }),
  }
}

export const unreachable = () =>
  new PurserError('chain_unreachable', 'The node did not answer.', 'Try again.')
