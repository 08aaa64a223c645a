import * as v from 'valibot'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { hex, integer } from '../../../shared/schema.ts'
import { type Connection, connect } from './connection.ts'
import { hash256, idOf, networkOf } from './network.ts'

const GREETING_MS = 4000
const ANSWER_MS = 10_000

const Txid = hex(32)
const Header = hex(80)
const Satoshis = integer(-21e14, 21e14)

/** The methods that the wallet uses, with their results as of protocol 1.4. */
const RESULTS = {
  'block.header': Header,
  'headers.subscribe': v.object({ height: integer(0), hex: Header }),
  // BTC per 1,000 virtual bytes. The estimate is -1 where the node has none.
  estimatefee: v.number(),
  relayfee: v.number(),
  // A digest of the history, or null if there is none.
  'scripthash.subscribe': v.nullable(v.string()),
  'scripthash.get_balance': v.object({ confirmed: Satoshis, unconfirmed: Satoshis }),
  // A height of 0 or -1 means the mempool.
  'scripthash.get_history': v.array(v.object({ tx_hash: Txid, height: integer(-1) })),
  'scripthash.listunspent': v.array(
    v.object({ tx_hash: Txid, tx_pos: integer(0), height: integer(-1), value: Satoshis }),
  ),
  'transaction.get': v.pipe(v.string(), v.regex(/^[0-9a-f]+$/)),
  'transaction.get_merkle': v.object({ merkle: v.pipe(v.array(Txid), v.maxLength(32)), pos: integer(0) }),
  'transaction.broadcast': Txid,
}
type Method = keyof typeof RESULTS

/** The chain's Electrum servers, of which one is connected at a time. */
export interface Electrum {
  /** Calls made in one tick share a round trip. `method` comes without its "blockchain." */
  call<M extends Method>(method: M, ...params: unknown[]): Promise<v.InferOutput<(typeof RESULTS)[M]>>
  /** Leaves a server that said something false for the next one, and returns the error to throw. */
  caught(what: string): PurserError
  /** Returns a check that holds while this connection stays open and the server sends no notice. */
  markQuiet(): () => boolean
  problem(): string | undefined
  close(): void
}

export function createElectrum(chain: Chain, onNotice: () => void): Electrum {
  const network = networkOf(chain)
  const servers = chain.rpc.map((url) => new URL(url))
  const hint = `Try again, or set "chains.${chain.name}.rpc" in config.json.`
  let current: Connection | undefined
  let opening: Promise<Connection> | undefined
  let problem: string | undefined
  let closed = false
  let notices = 0

  function hear(): void {
    notices++
    onNotice()
  }

  async function greet(url: URL): Promise<Connection> {
    const connection = await connect(url, hear, chain.certificate)
    try {
      await connection.request('server.version', ['purser', '1.4'], GREETING_MS)
      const genesis = v.parse(Header, await connection.request('blockchain.block.header', [0], GREETING_MS))
      if (idOf(hash256(Buffer.from(genesis, 'hex'))) !== network.genesis)
        throw new Error(`it serves another network than ${network.name}`)
      if (closed) throw new Error('it is no longer in use')
      return connection
    } catch (error) {
      connection.close(new Error(messageOf(error)))
      throw error
    }
  }

  function unreachable(why: string): PurserError {
    problem = why
    return new PurserError('chain_unreachable', `No server of ${chain.name} can be used: ${why}.`, hint)
  }

  /** The server that was in use goes to the back, and so does each one that fails. */
  async function open(): Promise<Connection> {
    const rotate = () => servers.push(...servers.splice(0, 1))
    if (current) rotate()
    current = undefined
    const failures = []
    for (const url of closed ? [] : [...servers]) {
      try {
        current = await greet(url)
        return current
      } catch (error) {
        failures.push(`${url.host}: ${messageOf(error)}`)
        rotate()
      }
    }
    throw unreachable(failures.join('; '))
  }

  /** Every method is safe to repeat, so a connection that had gone stale costs one more try. */
  async function request(method: string, params: unknown[], retries: number): Promise<unknown> {
    if (!current?.isOpen()) opening ??= open().finally(() => (opening = undefined))
    const connection = await (opening ?? current)
    try {
      return await connection?.request(method, params, ANSWER_MS)
    } catch (error) {
      if (hasCode(error, 'node_refused')) {
        // Each server has its own limit on the length of an address's history.
        if (retries === 0 || servers.length === 1 || !method.includes('scripthash')) throw error
        connection?.close(new Error(messageOf(error)))
      }
      if (retries > 0) return request(method, params, retries - 1)
      throw unreachable(messageOf(error))
    }
  }

  function caught(what: string): PurserError {
    problem = `${servers[0]?.host} ${what}`
    current?.close(new Error(what))
    return new PurserError('node_wrong', `The Electrum server ${problem}.`, hint)
  }

  return {
    caught,
    async call(method, ...params) {
      const answer = v.safeParse(RESULTS[method], await request(`blockchain.${method}`, params, 1))
      if (!answer.success) throw caught(`gave a malformed answer to ${method}`)
      problem = undefined
      return answer.output
    },
    markQuiet() {
      const [connection, heard] = [current, notices]
      return () => notices === heard && (connection?.isOpen() ?? false)
    },
    problem: () => problem,
    close() {
      closed = true
      current?.close(new Error('it is no longer in use'))
    },
  }
}
