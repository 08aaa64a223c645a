// The EVM chains: their weather, their kinds of spend, and what they say that the wallet did.
import { getAddress, id, zeroPadValue } from 'ethers'
import { toQuantity } from '../../app/sandbox/operator.ts'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { PRICES } from '../sandbox/assets.js'
import { tokenAt } from '../sandbox/contract.js'
import { setPrice, startMarket } from '../sandbox/protocols.js'
import { startRelayer } from '../sandbox/relayer.js'
import { postJson } from '../support/post.js'
import { recipient } from '../support/purser.js'
import { startFaultyNode } from './node.js'

export const CONFIRMATIONS = 3
const GAS_COINS = '1000'
const QUIET_FEE = 10_000_000
const TRANSFER = id('Transfer(address,address,uint256)')
const WEATHER = { block: 80, fork: 8, eviction: 3, 'fee spike': 3, 'price move': 3, delivery: 3 }

/** Both test tokens have six decimals. */
const tokenAmount = (data) => formatAmount(BigInt(data) * 10n ** 12n)

export async function startOne(world, name, funds = { USDT: '1000000', ETH: GAS_COINS }) {
  const chain = await startMarket(world.t, name)
  // The weather makes hundreds of calls in a life.
  chain.rpc = async (method, ...params) => {
    const { result, error } = await postJson(chain.url, { jsonrpc: '2.0', id: 1, method, params })
    if (error) throw new Error(`${method}: ${error.message}`)
    return result
  }
  const { bridge, uniswap, aavePool } = PROTOCOLS[chain.chainId]
  const node = await startFaultyNode(world, chain)
  const mine = (blocks = 1) => chain.rpc('anvil_mine', blocks, 0)
  const head = async () => Number(await chain.rpc('eth_blockNumber'))
  let readUpTo = 0
  let fork

  /** Undoes the blocks since the fork, with their transactions, and mines a longer branch. */
  async function reorg() {
    const { snapshot, from } = fork
    fork = undefined
    const depth = (await head()) - from
    await chain.rpc('evm_revert', snapshot)
    await mine(depth + 1)
    world.count(depth < CONFIRMATIONS ? 'reorgs' : 'reorgs past the confirmation depth')
  }

  async function movementsIn({ transactions, timestamp }, address) {
    const found = []
    const own = zeroPadValue(address, 32).toLowerCase()
    for (const { hash, from, to, value } of transactions) {
      const { status, logs } = await chain.rpc('eth_getTransactionReceipt', hash)
      const base = { chain: name, hash, at: timestamp * 1000 }
      // What a bridge takes in the gas coin is its fee.
      const paysCoin = getAddress(from) === address && getAddress(to) !== getAddress(bridge.contracts.USDT)
      if (paysCoin && status === '0x1' && BigInt(value) > 0n)
        found.push({ ...base, out: true, symbol: 'ETH', amount: formatAmount(BigInt(value)) })
      for (const { address: token, topics, data } of logs) {
        const symbol = Object.keys(chain.tokens).find((each) => chain.tokens[each] === getAddress(token))
        if (!symbol || topics[0] !== TRANSFER || !topics.includes(own)) continue
        const to = getAddress(`0x${topics[2].slice(-40)}`)
        found.push({ ...base, out: topics[1] === own, symbol, amount: tokenAmount(data), to })
      }
    }
    return found
  }

  return {
    chain,
    node,
    mine,
    async open(address) {
      await chain.fund(address, funds)
      await chain.rpc('evm_setAutomine', false)
      await mine(CONFIRMATIONS)
      readUpTo = await head()
    },
    async advance() {
      if (fork && (await head()) >= fork.from + fork.depth) await reorg()
      else await mine()
    },
    async startFork(depth) {
      fork ??= { snapshot: await chain.rpc('evm_snapshot'), from: await head(), depth }
    },
    async passTime(ms) {
      await chain.rpc('evm_increaseTime', ms / 1000)
      await chain.rpc('anvil_setNextBlockBaseFeePerGas', QUIET_FEE)
      await mine()
    },
    endFork: () => fork && reorg(),
    async movements(address) {
      const found = []
      for (const last = await head(); readUpTo < last; ) {
        const block = await chain.rpc('eth_getBlockByNumber', toQuantity(++readUpTo), true)
        found.push(...(await movementsIn(block, address)))
      }
      return found
    },
    async *problems(address, rows) {
      const { pending, queued } = await chain.rpc('txpool_status')
      if (pending > 0 || queued > 0) yield ['nonce stuck', `${name} holds transactions that it cannot mine`]
      for (const spender of [uniswap.router, aavePool, bridge.contracts.USDT]) {
        const left = await tokenAt(chain, chain.tokens.USDT).read('allowance', address, spender)
        if (left > 0n) yield ['allowance left', `${spender} may take ${left} units on ${name}`]
      }
      const booked = rows
        .filter((row) => row.chain === name)
        .flatMap(({ asset, amount, fee }) => (asset === 'ETH' ? [amount, fee] : [fee]))
        .reduce((total, amount) => total + parseAmount(amount), 0n)
      const gone = parseAmount(GAS_COINS) - parseAmount(await chain.balanceOf(address, 'ETH'))
      if (gone !== booked) yield ['ledger differs', `${gone} wei left ${name}, and the ledger has ${booked}`]
    },
  }
}

export async function startEvm(world) {
  const dice = world.dice('evm')
  const all = [await startOne(world, 'ethereum'), await startOne(world, 'arbitrum')]
  const chains = all.map(({ chain }) => chain)
  world.chains = chains
  const onAll = (job) => Promise.all(all.map(job))
  const relayer = startRelayer(world.t, chains)
  await relayer.pause()

  const events = {
    block() {},
    fork: (one) => one.startFork(dice.chance(0.8) ? dice.between(1, CONFIRMATIONS - 1) : dice.between(3, 6)),
    eviction: ({ chain }) => chain.rpc('anvil_dropAllTransactions'),
    'fee spike': ({ chain }) => chain.rpc('anvil_setNextBlockBaseFeePerGas', QUIET_FEE * dice.between(2, 20)),
    'price move': () => setPrice(chains[0], 'XAUT', PRICES.XAUT + dice.pick([-60, 0, 60])),
    /** A bridge's verifiers wait for finality, so no reorg undoes what they have read. */
    async delivery() {
      await onAll((one) => one.endFork())
      await relayer.deliverNow()
    },
  }

  const anyChain = () => dice.pick(chains).name
  const payment = (symbol, to) => ({ symbol, chain: anyChain(), to })
  const lending = (action) => ({ symbol: 'USDT', chain: 'ethereum', protocol: 'aave', action })
  const crossing = (from, to) => ({ symbol: 'USDT', fromChain: chains[from].name, toChain: chains[to].name })

  return {
    config: {
      chains: Object.fromEntries(
        all.map(({ node }) => [node.name, { rpc: [node.url], confirmations: CONFIRMATIONS }]),
      ),
    },
    trusted: [0, 1, 2].map(recipient),
    kinds: {
      payment: {
        weight: 6,
        tool: 'propose_payment',
        args: () => payment('USDT', recipient(dice.between(0, 2))),
      },
      'coin payment': { weight: 2, tool: 'propose_payment', args: () => payment('ETH', recipient(0)) },
      'asked payment': {
        weight: 2,
        tool: 'propose_payment',
        args: () => payment('USDT', recipient(9)),
        asks: true,
      },
      'owner send': { weight: 1, byOwner: true, args: () => payment('USDT', recipient(8)) },
      swap: {
        weight: 3,
        tool: 'propose_swap',
        args: () => ({ symbol: dice.pick(['USDT', 'USDT', 'ETH']), toSymbol: 'XAUT', chain: 'ethereum' }),
      },
      deposit: { weight: 2, tool: 'propose_yield', args: () => lending('deposit') },
      withdrawal: {
        weight: 1,
        tool: 'propose_yield',
        args: () => lending('withdraw'),
        // Nothing leaves the wallet, so a second withdrawal under a new key is not asked about.
        keyings: { same: 3, none: 1 },
        leaves: false,
        arrives: true,
      },
      bridge: {
        weight: 2,
        tool: 'propose_bridge',
        args: () => (dice.chance(0.7) ? crossing(0, 1) : crossing(1, 0)),
        arrives: true,
      },
    },
    open: () => onAll((one) => one.open(world.address)),
    async storm() {
      const event = dice.weighted(WEATHER)
      await events[event](dice.pick(all))
      if (['eviction', 'fee spike', 'price move'].includes(event)) world.count(`${event}s`)
      await onAll((one) => one.advance())
    },
    async calm() {
      await events.delivery()
      await onAll((one) => one.mine())
    },
    passTime: (ms) => onAll((one) => one.passTime(ms)),
    movements: async () => (await onAll((one) => one.movements(world.address))).flat(),
    async *problems({ rows }) {
      for (const one of all) yield* one.problems(world.address, rows)
    },
  }
}
