// The Electrum protocol's transport: JSON-RPC, one message to a line, over TLS or TCP.

import { PurserError } from '../../../shared/errors.ts'
import { lineOf, readFrames, trackRequests } from '../../../shared/messages/link.ts'
import { quote } from '../../../shared/wording/text.ts'

const MAX_MESSAGE_BYTES = 16 * 1024 * 1024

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
  const requests = trackRequests()
  let lost: Error | undefined

  function close(reason: Error): void {
    lost ??= reason
    socket.destroy()
    requests.failAll(lost)
  }

  socket.on('error', close)
  socket.on('end', () => close(new Error('it closed the connection')))
  socket.on('close', () => close(new Error('it closed the connection')))
  readFrames(
    socket,
    {
      receive: ({ message }) => (message.method === undefined ? requests.settle(message) : onNotice()),
      refuse: () => close(new Error('it does not speak the Electrum protocol')),
      overflowed: () => close(new Error('its answer is too large')),
    },
    { maxBytes: MAX_MESSAGE_BYTES },
  )

  return {
    close,
    isOpen: () => !lost,
    async request(method, params, timeoutMs) {
      if (lost) throw lost
      const timer = setTimeout(() => close(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs)
      const { frame, response } = requests.open(method, params)
      socket.write(Buffer.from(`${lineOf(frame)}\n`))
      const { result, error } = await response.finally(() => clearTimeout(timer))
      if (!error) return result
      throw (
        lost ??
        new PurserError('node_refused', `${url.host} said ${quote(error.message, 200)}.`, 'Try again.')
      )
    },
  }
}
