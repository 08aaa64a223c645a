import * as v from 'valibot'
import { hasCode, messageOf, PurserError } from '../../../../shared/errors.ts'
import type { Chain } from '../../../../shared/money/assets.ts'
import { quote, visible } from '../../../../shared/wording/text.ts'
import {
  type Answer,
  type ChainCheck,
  createEndpoint,
  type Endpoint,
  excuseIn,
  type Question,
} from './endpoint.ts'
import { isThrottling } from './throttle.ts'

const MAX_BATCH = 40
/** How long a node has to itself before the next one is asked as well. */
const HEAD_START_MS = 1000

/** A chain's RPC URLs as one node. The calls of one tick share a round trip, and equal ones an answer. */
export interface Node {
  /**
   * Fails with "node_refused" when the nodes decline the call, and "chain_unreachable" when none answers.
   * With `expected`, a node that has nothing under this name is not the last to be asked.
   */
  call<S extends v.GenericSchema>(
    method: string,
    params: unknown[],
    schema: S,
    expected?: boolean,
  ): Promise<v.InferOutput<S>>
  /** What each node that answers says, for a word that one node's is not enough for. */
  poll<S extends v.GenericSchema>(method: string, params: unknown[], schema: S): Promise<v.InferOutput<S>[]>
  problem(): string | undefined
}

const Refused = v.object({ code: v.literal('node_refused'), cause: v.object({ message: v.string() }) })

/** Whether a call failed on the contract's own word. Any other refusal is the node's, and may pass. */
export const isRevert = (error: unknown): boolean =>
  v.is(Refused, error) && excuseIn({ error: error.cause }) === undefined

/** For a receipt: nodes that have pruned one answer either with null or with an error. */
export const nullIfRefused = (error: unknown): null | Promise<never> =>
  hasCode(error, 'node_refused') ? null : Promise.reject(error)

type Heard = Answer & { from?: Endpoint }

interface Queued {
  question: Question
  answer: Promise<Heard>
  settle(answer: Promise<Heard>): void
}

export function createNode(chain: Chain, check?: ChainCheck): Node {
  let endpoints = chain.rpc.map((url) => createEndpoint(url, chain.chainId, check))
  let queue = new Map<string, Queued>()
  let problem: string | undefined = 'No node has answered yet.'

  /** The first to answer wins, and is asked first next time. */
  function race(questions: Question[]): Promise<Heard[]> {
    const order = endpoints
    const failures: string[] = []
    let throttling: Endpoint | undefined
    let started = 0
    let timer: ReturnType<typeof setTimeout> | undefined
    let won = false

    return new Promise((resolve, reject) => {
      function win(endpoint: Endpoint, answers: Answer[]): void {
        if (won) return
        won = true
        clearTimeout(timer)
        endpoints = [endpoint, ...order.filter((other) => other !== endpoint)]
        problem = undefined
        resolve(answers.map((answer) => ({ ...answer, from: endpoint })))
      }
      function giveUp(): void {
        problem = `No node of ${chain.name} answers (${failures.join('; ')}).`
        reject(
          new PurserError(
            'chain_unreachable',
            problem,
            'Try again, or have the owner add an RPC URL to config.json.',
          ),
        )
      }
      function lose(endpoint: Endpoint, error: unknown): void {
        failures.push(`${endpoint.host}: ${visible(messageOf(error).slice(0, 200))}`)
        if (isThrottling(error)) throttling ??= endpoint
        next()
        if (failures.length < order.length) return
        // The same batch would be refused whole each time that it is repeated.
        const slow = throttling
        if (slow) slow.askSlowly(questions).then((answers) => win(slow, answers), giveUp)
        else giveUp()
      }
      function next(): void {
        clearTimeout(timer)
        const endpoint = order[started++]
        if (won || !endpoint) return
        if (started < order.length) timer = setTimeout(next, HEAD_START_MS)
        endpoint.ask(questions).then(
          (answers) => win(endpoint, answers),
          (error) => lose(endpoint, error),
        )
      }
      next()
    })
  }

  function flush(): void {
    const queued = [...queue.values()]
    queue = new Map()
    for (let start = 0; start < queued.length; start += MAX_BATCH) {
      const batch = queued.slice(start, start + MAX_BATCH)
      const answers = race(batch.map(({ question }) => question))
      for (const [at, { settle }] of batch.entries()) settle(answers.then((all) => all[at] ?? {}))
    }
  }

  function enqueue(question: Question): Promise<Heard> {
    const key = JSON.stringify(question)
    const known = queue.get(key)
    if (known) return known.answer
    if (queue.size === 0) setImmediate(flush)
    let settle: Queued['settle'] = () => {}
    const answer = new Promise<Heard>((resolve) => {
      settle = resolve
    })
    queue.set(key, { question, answer, settle })
    return answer
  }

  /** Free nodes differ in what they keep: PublicNode serves logs and state of only the last 100 blocks or so. */
  async function answerTo(question: Question, expected: boolean): Promise<Answer> {
    const lacking = (answer: Answer): boolean =>
      excuseIn(answer) !== undefined || (expected && answer.result === null)
    const first = await enqueue(question)
    if (!lacking(first)) return first
    const others = endpoints
      .filter((endpoint) => endpoint !== first.from)
      .map(async (endpoint) => {
        const [answer] = await endpoint.ask([question])
        return answer && !lacking(answer) ? answer : Promise.reject(answer)
      })
    return Promise.any(others).catch(() => first)
  }

  return {
    problem: () => problem,
    async poll(method, params, schema) {
      const said = await Promise.allSettled(
        endpoints.map(async ({ ask }) => v.parse(schema, (await ask([{ method, params }]))[0]?.result)),
      )
      return said.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []))
    },
    async call(method, params, schema, expected = false) {
      const { result, error } = await answerTo({ method, params }, expected)
      const hint = 'Try again, or have the owner choose another RPC URL.'
      if (error) {
        throw new PurserError(
          'node_refused',
          `The node of ${chain.name} said ${quote(error.message, 200)}.`,
          hint,
          error,
        )
      }
      const parsed = v.safeParse(schema, result)
      if (parsed.success) return parsed.output
      throw new PurserError(
        'node_wrong',
        `The node of ${chain.name} gave a malformed answer to ${method}.`,
        hint,
      )
    },
  }
}
