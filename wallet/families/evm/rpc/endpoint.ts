import * as v from 'valibot'
import { MINUTE } from '../../../../shared/time.ts'
import { post } from './http.ts'
import { slowly, throttled } from './throttle.ts'

const TIMEOUT_MS = 8000
/** A provider may refuse a whole batch for one call in it, so batches are tried again. */
const UNBATCHED_MS = 5 * MINUTE

export interface Question {
  method: string
  params: unknown[]
}

const Answer = v.object({
  id: v.nullish(v.unknown()),
  result: v.optional(v.unknown()),
  error: v.nullish(
    v.object({ code: v.optional(v.number()), message: v.string(), data: v.optional(v.unknown()) }),
  ),
})
export type Answer = v.InferOutput<typeof Answer>

const Answers = v.array(Answer)

/** One RPC URL. `ask` fails when the node does; a call that the node merely refuses is an answer. */
export interface Endpoint {
  /** Without the path, which often holds an API key. */
  host: string
  ask(questions: Question[]): Promise<Answer[]>
  /** For when `ask` has met a rate limit, and no other node answers. */
  askSlowly(questions: Question[]): Promise<Answer[]>
}

// How geth, Nethermind, Besu, Erigon, reth and anvil say that they have the transaction, or have mined it.
export const ALREADY_THERE =
  /already ?(known|imported|exists|in mempool)|known transaction|nonce too low|oldnonce/i

const WOULD_FAIL = /revert|invalid ?(fe)?(opcode|jump)|vm execution|out ?of ?(gas|funds)|insufficient funds/i

/**
 * What the node says of itself where it declines, such as that it keeps no old blocks or lacks the method.
 * A revert is the chain's word, in a contract's own text, and every node would say the same.
 */
export function excuseIn({ error }: Answer): string | undefined {
  return error && !WOULD_FAIL.test(error.message) && !ALREADY_THERE.test(error.message)
    ? error.message
    : undefined
}

const isThrottled = (answer: Answer): boolean =>
  answer.error?.code === 429 || /rate.?limit|too many requests|request limit/i.test(excuseIn(answer) ?? '')

/** The call by which a node says which chain it serves. */
export interface ChainCheck {
  method: string
  whyWrong(result: unknown): string | undefined
}

const evmCheck = (chainId: number): ChainCheck => ({
  method: 'eth_chainId',
  whyWrong: (id) => (Number(id) === chainId ? undefined : `it serves chain id ${Number(id)}, not ${chainId}`),
})

export function createEndpoint(address: string, chainId: number, check = evmCheck(chainId)): Endpoint {
  const url = new URL(address)
  let refusedBatchAt = Number.NEGATIVE_INFINITY
  let chainChecked = false

  /** Undefined where the node answers, but not to each of the questions. */
  async function exchange(questions: Question[]): Promise<Answer[] | undefined> {
    const calls = questions.map((question, id) => ({ jsonrpc: '2.0', id, ...question }))
    const single = calls.length === 1
    const { status, body } = await post(url, JSON.stringify(single ? calls[0] : calls), TIMEOUT_MS)
    if (status === 429) throw throttled()
    const parsed = v.safeParse(
      v.pipe(
        v.string(),
        v.parseJson(),
        v.transform((value) => [value].flat()),
        Answers,
      ),
      body,
    )
    if (!parsed.success) {
      if (single || status >= 500) throw new Error(`it answered HTTP ${status} with no JSON-RPC result`)
      return undefined
    }
    if (parsed.output.some(isThrottled)) throw throttled()
    if (!single && parsed.output.some((answer) => /batch/i.test(excuseIn(answer) ?? ''))) return undefined
    const byId = new Map(parsed.output.map((answer) => [answer.id, answer]))
    const answers = calls.flatMap(({ id }) => byId.get(id) ?? [])
    return answers.length === calls.length ? answers : undefined
  }

  async function answersTo(questions: Question[]): Promise<Answer[]> {
    const takesBatches = Date.now() - refusedBatchAt > UNBATCHED_MS
    const together = takesBatches || questions.length === 1 ? await exchange(questions) : undefined
    if (together) return together
    if (questions.length === 1) throw new Error('it answered another question')
    // Some providers refuse batches, or all but the smallest.
    const answers = await Promise.all(questions.map((question) => answersTo([question])))
    if (takesBatches) refusedBatchAt = Date.now()
    return answers.flat()
  }

  async function ask(questions: Question[]): Promise<Answer[]> {
    if (chainChecked) return answersTo(questions)
    const [id, ...answers] = await answersTo([{ method: check.method, params: [] }, ...questions])
    if (id?.error) throw new Error(id.error.message)
    const why = check.whyWrong(id?.result)
    if (why) throw new Error(why)
    chainChecked = true
    return answers
  }

  return { host: url.host, ask, askSlowly: slowly(ask) }
}
