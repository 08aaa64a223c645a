// The owner's Lightning wallet, as Nostr Wallet Connect (NIP-47) shows it.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Wallet } from '../../core/wallet.ts'
import {
  INFO,
  type LightningSigner,
  type NostrEvent,
  openLightningSigner,
  type Question,
  RESPONSE,
} from '../../keys/lightning.ts'
import { hasBlockTimes } from '../nodes.ts'
import { openRelays } from './relays.ts'

const ANSWER_MS = 12_000

const Millisatoshis = v.pipe(v.number(), v.safeInteger(), v.minValue(0), v.toBigint())

const Response = v.object({
  error: v.nullish(v.object({ code: v.string(), message: v.nullish(v.string()) })),
  result: v.optional(v.unknown()),
})
export type Response = v.InferOutput<typeof Response>

/** An invoice or a payment, or the result of paying. Wallets leave out much of it. */
export const Transaction = v.object({
  type: v.nullish(v.string()),
  state: v.nullish(v.pipe(v.string(), v.toLowerCase())),
  payment_hash: v.nullish(v.string()),
  preimage: v.nullish(v.string()),
  /** Some give what is sent as negative. */
  amount: v.fallback(v.optional(v.pipe(v.number(), v.transform(Math.abs), Millisatoshis)), undefined),
  fees_paid: v.fallback(v.optional(Millisatoshis), undefined),
  settled_at: v.nullish(v.number()),
})
export type Transaction = v.InferOutput<typeof Transaction>

export const hasFailed = ({ state }: Transaction): boolean => state === 'failed' || state === 'expired'

const RESULTS = {
  get_info: v.object({
    network: v.nullish(v.string()),
    methods: v.array(v.string()),
  }),
  get_balance: v.object({ balance: Millisatoshis }),
  lookup_invoice: Transaction,
  list_transactions: v.object({ transactions: v.array(Transaction) }),
  make_invoice: v.object({ invoice: v.string() }),
} satisfies Record<Question, v.GenericSchema>
type Answer<M extends Question> = v.InferOutput<(typeof RESULTS)[M]>

export interface LightningNode {
  signer: LightningSigner
  call<M extends Question>(method: M, params?: object): Promise<Answer<M>>
  /** Undefined where the wallet knows no such invoice or payment. */
  lookUp(hash: string): Promise<Transaction | undefined>
  /** Fails unless the wallet is on the chain's network. */
  identify(): Promise<{ methods: string[] }>
  /** Sends a request, and tells of its response whenever that comes. */
  send(event: NostrEvent, onResponse: (response: Response) => void): Promise<void>
  forget(event: NostrEvent): void
  /** Whether a request was made over this connection. Another may be to another account, even on the same node. */
  isOwn(event: NostrEvent): boolean
  /** The wallet's own time at its last answer, in seconds, or 0. */
  answeredAt(): number
  problem(): string | undefined
  close(): void
}

export const wordsOf = ({ code, message }: NonNullable<Response['error']>): string =>
  quote(message ? `${code}: ${message}` : code, 200)

const tagOf = ({ tags }: NostrEvent, name: string): string | undefined =>
  tags.find(([each]) => each === name)?.[1]

export function openNode(wallet: Wallet, { rpc, connection = '', network }: Chain): LightningNode {
  const { keys, clock } = wallet
  const signer = openLightningSigner(keys, connection, clock.now)
  const awaited = new Map<string | undefined, (response: Response) => void>()
  const authors = [signer.wallet]
  const filters = {
    info: { kinds: [INFO], authors },
    responses: { kinds: [RESPONSE], authors, '#p': [signer.publicKey] },
  }
  const relays = openRelays(rpc, filters, (event) => (event.kind === INFO ? noteInfo : noteResponse)(event))
  let [informedAt, answeredAt] = [0, 0]
  let problem: string | undefined
  let identity: { methods: string[] } | undefined
  let wrongNetwork: string | undefined

  function noteInfo(event: NostrEvent): void {
    if (event.created_at <= informedAt || !signer.isFromWallet(event)) return
    informedAt = event.created_at
    signer.encryption = tagOf(event, 'encryption')?.split(' ').includes('nip44_v2') ? 'nip44_v2' : 'nip04'
  }

  function noteResponse(event: NostrEvent): void {
    const onResponse = awaited.get(tagOf(event, 'e'))
    const response = onResponse && v.safeParse(Response, signer.read(event))
    if (!response?.success) return
    answeredAt = event.created_at
    // It may share this machine's clock, so its time ages budgets only where no chain's can.
    if (!hasBlockTimes(wallet)) clock.sawBlock(answeredAt * 1000)
    onResponse?.(response.output)
  }

  function send(event: NostrEvent, onResponse: (response: Response) => void): Promise<void> {
    awaited.set(event.id, onResponse)
    return relays.publish(event)
  }

  async function exchange(event: NostrEvent): Promise<Response> {
    const asking = new Promise<Response>((resolve, reject) => send(event, resolve).catch(reject))
    const response = await within(ANSWER_MS, asking).finally(() => awaited.delete(event.id))
    if (response) return response
    relays.hangUp()
    const hint = 'Check that it is running, and that it still has this connection.'
    throw new PurserError('chain_unreachable', 'The Lightning wallet does not answer.', hint)
  }

  async function ask(method: Question, params: object): Promise<Response> {
    try {
      await relays.reach()
      const { encryption } = signer
      let response = await exchange(signer.ask(method, params))
      // A relay may have dropped the wallet's info event, or have an old one.
      if (response.error?.code === 'UNSUPPORTED_ENCRYPTION') {
        signer.encryption = encryption === 'nip04' ? 'nip44_v2' : 'nip04'
        response = await exchange(signer.ask(method, params))
      }
      problem = undefined
      return response
    } catch (error) {
      problem = messageOf(error)
      throw error
    }
  }

  function resultOf<M extends Question>(method: M, { error, result }: Response): Answer<M> {
    const parsed = v.safeParse(RESULTS[method], result)
    if (!error && parsed.success) return parsed.output
    const message = `The Lightning wallet answers ${method} with ${error ? wordsOf(error) : 'something malformed'}.`
    throw new PurserError('node_refused', message, "Check this connection's permissions in that wallet.")
  }

  const call: LightningNode['call'] = async (method, params = {}) =>
    resultOf(method, await ask(method, params))

  return {
    signer,
    call,
    send,
    forget: ({ id }) => awaited.delete(id),
    isOwn: (event) => event.pubkey === signer.publicKey && tagOf(event, 'p') === signer.wallet,
    answeredAt: () => answeredAt,
    async lookUp(hash) {
      const response = await ask('lookup_invoice', { payment_hash: hash })
      return response.error?.code === 'NOT_FOUND' ? undefined : resultOf('lookup_invoice', response)
    },
    async identify() {
      if (identity) return identity
      const info = await call('get_info')
      const own = info.network === 'bitcoin' ? 'mainnet' : info.network
      wrongNetwork =
        own && own !== network
          ? `The Lightning wallet is on ${quote(own)}, and not on ${network}.`
          : undefined
      if (wrongNetwork)
        throw new PurserError(
          'node_wrong',
          wrongNetwork,
          'Connect it again, with the right --bitcoin-network.',
        )
      identity = { methods: info.methods }
      return identity
    },
    problem: () => problem ?? wrongNetwork,
    close: relays.hangUp,
  }
}
