// The Electrum protocol's transport: JSON-RPC, one message to a line, over TLS or TCP.
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'

const MAX_LINE_CHARACTERS = 16 * 1024 * 1024

const Message = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    id: v.nullish(v.number()),
    result: v.optional(v.unknown()),
    // The first electrs sends a bare string.
    error: v.nullish(v.union([v.string(), v.object({ message: v.string() })])),
  }),
)

export interface Connection {
  /** Rejects with "node_refused" on the server's own error, and with a plain Error once the line is lost. */
  request(method: string, params: unknown[], timeoutMs: number): Promise<unknown>
  isOpen(): boolean
  close(reason: Error): void
}

/** The kind of stream that TLS wraps, which a TCP socket and a TLS socket both are. */
type Stream = ConstructorParameters<typeof import('bare-tls').Socket>[0]

async function dial({ protocol, hostname, port }: URL, certificate?: string): Promise<Stream> {
  const host = hostname.replace(/^\[|\]$/g, '')
  const socket = (await import('bare-tcp')).createConnection(Number(port), host).setNoDelay()
  if (protocol === 'tcp:') return socket
  const { Socket } = await import('bare-tls')
  const ca = certificate === undefined ? undefined : Buffer.from(certificate)
  return new Socket(socket, { host, ca, rejectUnauthorized: true })
}

/** With a `certificate`, TLS trusts that one in place of the public authorities. */
export async function connect(url: URL, onNotice: () => void, certificate?: string): Promise<Connection> {
  const socket = await dial(url, certificate)
  const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>()
  let lastId = 0
  let partial = ''
  let lost: Error | undefined

  function close(reason: Error): void {
    lost ??= reason
    socket.destroy()
    for (const { reject } of waiting.values()) reject(lost)
  }

  function receive(line: string): void {
    const message = v.safeParse(Message, line)
    if (!message.success) {
      close(new Error('it does not speak the Electrum protocol'))
      return
    }
    const { id, result, error } = message.output
    if (typeof id !== 'number') onNotice()
    else if (!error) waiting.get(id)?.resolve(result)
    else {
      const said = quote(typeof error === 'string' ? error : error.message, 200)
      waiting.get(id)?.reject(new PurserError('node_refused', `${url.host} said ${said}.`, 'Try again.'))
    }
  }

  socket.on('error', close)
  socket.on('end', () => close(new Error('it closed the connection')))
  socket.on('close', () => close(new Error('it closed the connection')))
  socket.on('data', (chunk) => {
    const [first, ...rest] = String(chunk).split('\n')
    const lines = [partial + first, ...rest]
    partial = lines.pop() ?? ''
    if (partial.length > MAX_LINE_CHARACTERS) close(new Error('its answer is too large'))
    for (const line of lines) receive(line)
  })

  return {
    close,
    isOpen: () => !lost,
    async request(method, params, timeoutMs) {
      if (lost) throw lost
      const id = ++lastId
      const timer = setTimeout(() => close(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs)
      try {
        return await new Promise((resolve, reject) => {
          waiting.set(id, { resolve, reject })
          socket.write(Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`))
        })
      } finally {
        clearTimeout(timer)
        waiting.delete(id)
      }
    },
  }
}
