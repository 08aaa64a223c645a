// What a public RPC endpoint does on a bad day.
import { toQuantity } from '../../app/sandbox/operator.ts'
import { sleep } from '../../shared/time.ts'
import { isBroadcast, refusal, startProxy } from '../support/rpc-proxy.js'

export const FAULTS = { sound: 80, slow: 5, 'lost request': 2, 'lost reply': 3, 'rate-limited': 3, stale: 7 }

/** Answers as a node behind a load balancer does when it lags so many blocks. */
async function lagging(chain, blocks, calls, forward) {
  const head = Math.max(0, Number(await chain.rpc('eth_blockNumber')) - blocks)
  const asOfHead = (param) => {
    if (param === 'latest' || param === 'pending') return toQuantity(head)
    return Number(param?.toBlock) > head ? { ...param, toBlock: toQuantity(head) } : param
  }
  const answers = await forward(calls.map((call) => ({ ...call, params: call.params.map(asOfHead) })))
  return answers.map((answer, at) => {
    const { method, params } = calls[at]
    if (Number(answer.result?.blockNumber ?? answer.result?.number) > head) return { ...answer, result: null }
    const readsState = ['eth_call', 'eth_getBalance', 'eth_getTransactionCount'].includes(method)
    return readsState && Number(params[1]) > head ? refusal(answer, 'header not found') : answer
  })
}

/**
 * A node in front of a chain. `world.passing` hears of each request before the chain does, and after.
 * `sends` knows a broadcast and `lag` gives stale answers, where the chain is not an EVM chain.
 */
export async function startFaultyNode(world, chain, { sends = isBroadcast, lag } = {}) {
  const dice = world.dice(`node/${chain.name}`)
  const node = await startProxy(world.t, chain)

  async function answer(fault, calls, forward) {
    if (fault === 'lost request') return undefined
    if (fault === 'rate-limited')
      return dice.chance(0.5) ? 429 : calls.map((call) => refusal(call, 'Too many requests'))
    if (fault === 'stale') return lag?.(calls, forward) ?? lagging(chain, dice.between(1, 6), calls, forward)
    if (fault === 'slow') await sleep(dice.between(0, 500))
    const answers = await forward(calls)
    if (fault === 'slow') await sleep(dice.between(0, 500))
    return fault === 'lost reply' ? undefined : answers
  }

  node.intercept = async (calls, forward) => {
    node.requests.length = 0
    const fault = world.stormy ? dice.weighted(FAULTS) : 'sound'
    if (fault !== 'sound') world.count(`RPC ${fault}`)
    world.passing(calls.some(sends) && chain.name)
    const answers = await answer(fault, calls, forward)
    world.passing(calls.some(sends) && chain.name)
    return answers
  }
  return node
}
