// Solana, where a node takes a transaction and loses it, or keeps it until its blockhash has nearly expired.
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { newAddress, startSolana } from '../solana/node.js'
import { refusal } from '../support/rpc-proxy.js'
import { startFaultyNode } from './node.js'

const SOL = '1000'
const WEATHER = { slots: 80, 'expired blockhashes': 8, 'late finality': 8, 'fee spikes': 4 }
const SENDING = { lands: 2, dropped: 1, 'held back': 1 }
const READS_STATE = /Account|Balance|Blockhash/

const amountOf = (units, decimals) => formatAmount(BigInt(units) * 10n ** BigInt(18 - decimals))

/** Answers as a node does that lags so many slots. It has no older state, so it refuses to read any. */
async function lagging(node, slots, calls, forward) {
  const head = node.slot() - slots
  return (await forward(calls)).map((answer, at) => {
    const { method, params } = calls[at]
    const { result } = answer
    if (params.at(-1)?.minContextSlot > head || READS_STATE.test(method))
      return refusal(answer, `Node is behind by ${slots} slots`)
    if (method === 'getSignaturesForAddress')
      return { ...answer, result: result?.filter(({ slot }) => slot <= head) }
    if (result?.absoluteSlot > head) return { ...answer, result: { absoluteSlot: head, blockHeight: head } }
    return result?.slot > head ? { ...answer, result: null } : answer
  })
}

/** What left an address in a transaction, and did not go to fees or rent. */
function outflowIn({ transaction, meta }, address, payees) {
  const held = (balances) =>
    BigInt(balances.find(({ owner }) => owner === address)?.uiTokenAmount.amount ?? 0)
  const tokens = held(meta.preTokenBalances) - held(meta.postTokenBalances)
  if (tokens > 0n) return { symbol: 'USDT', amount: amountOf(tokens, 6) }
  const at = transaction.message.accountKeys.findIndex((key) => payees.includes(key))
  const lamports = meta.postBalances[at] - meta.preBalances[at]
  return lamports > 0 ? { symbol: 'SOL', amount: amountOf(lamports, 9) } : []
}

export async function startSolanaRail(world) {
  const dice = world.dice('solana')
  const node = await startSolana({ now: () => Date.now() + world.passed })
  world.t.teardown(node.stop, { order: 1 })
  const front = await startFaultyNode(world, node, {
    sends: ({ method }) => method === 'sendTransaction',
    lag: (calls, forward) => lagging(node, dice.between(1, 400), calls, forward),
  })
  const payees = await Promise.all([newAddress(), newAddress()])
  const heldBack = []
  let address
  let readUpTo

  node.intercept = (method, [raw]) => {
    const fate = method === 'sendTransaction' && world.stormy ? dice.weighted(SENDING) : 'lands'
    if (fate === 'lands') return undefined
    if (fate === 'held back') heldBack.push(raw)
    world.count(`Solana transactions ${fate}`)
    return 'taken'
  }

  function landOne() {
    try {
      node.send(heldBack.shift(), { skipPreflight: true })
      world.count('Solana transactions landed late')
    } catch (error) {
      if (!/Blockhash not found|already been processed/.test(error.message)) throw error
    }
  }

  function storm() {
    const event = dice.weighted(WEATHER)
    if (heldBack.length > 0 && dice.chance(0.2)) landOne()
    if (event === 'expired blockhashes') node.expire()
    if (event === 'fee spikes') node.unitPrice = dice.pick([0, 100_000, 10 ** 9])
    node.holdsFinality = event === 'late finality' || (node.holdsFinality && dice.chance(0.7))
    if (event !== 'slots') world.count(event)
    node.advance(dice.between(1, 10))
  }

  const payment = (weight, symbol) => ({
    weight,
    tool: 'propose_payment',
    args: () => ({ symbol, chain: 'solana', to: dice.pick(payees) }),
  })
  return {
    config: { chains: { solana: { rpc: [front.url] } } },
    symbols: ['SOL'],
    trusted: payees,
    sendsTo: 'solana',
    kinds: { 'Solana payment': payment(3, 'USDT'), 'Solana coin payment': payment(1, 'SOL') },
    async prepare({ daemon }) {
      if (address) return
      ;[{ address }] = (await daemon.wallet('addresses', { chain: 'solana' })).addresses
      await node.fund(address, { USDT: '1000000', SOL })
      readUpTo = node.mined.length
    },
    storm,
    whileDown: storm,
    calm() {
      node.holdsFinality = false
      while (heldBack.length > 0) landOne()
      node.advance(30)
    },
    movements() {
      const mined = node.mined.slice(readUpTo)
      readUpTo += mined.length
      return mined.flatMap((each) =>
        [outflowIn(each, address, payees)].flat().map((money) => ({
          ...money,
          chain: 'solana',
          hash: each.transaction.signatures[0],
          at: each.blockTime * 1000,
          out: true,
        })),
      )
    },
    *problems({ rows }) {
      const booked = rows
        .filter(({ chain }) => chain === 'solana')
        .flatMap(({ asset, amount, fee }) => (asset === 'SOL' ? [amount, fee] : [fee]))
        .reduce((total, amount) => total + parseAmount(amount), 0n)
      const gone = parseAmount(SOL) - parseAmount(amountOf(node.balanceOf(address, 'SOL'), 9))
      if (gone !== booked)
        yield ['ledger differs', `${formatAmount(gone)} SOL left, and the ledger has ${formatAmount(booked)}`]
    },
  }
}
