// Adding a phone. Its topic or token goes to the isolate encrypted, so whatever is on the socket cannot read it.

import { randomBytes } from 'node:crypto'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import {
  BotToken,
  DEFAULT_PHONE_LIMIT,
  type Phone,
  PhoneName,
  type PhoneRequest,
  type PhoneSecret,
  RelayUrl,
} from '../../shared/phone/api.ts'
import { NTFY_SERVER, ntfy } from '../../shared/phone/ntfy.ts'
import { openBot, TELEGRAM_SERVER, telegram, typedMessage } from '../../shared/phone/telegram.ts'
import type { Http, Transport } from '../../shared/phone/transport.ts'
import { field, parse } from '../../shared/schema.ts'
import { MINUTE } from '../../shared/time.ts'
import { relayWarning } from '../../shared/wording/phones.ts'
import { ifRunning } from '../daemon/client.ts'
import { refuseOnDevice } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import { act } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { encryptSecret } from './vault.ts'

const PAIRING_MS = 10 * MINUTE
const WELCOME = {
  title: 'Purser',
  text: 'This is a test. Once you finish adding this phone, what needs your answer will come here.',
}

/** A phone that is being added. Nothing is stored until `accept`. */
export interface Enrolment {
  /** What the phone opens, from a QR code. */
  link: string
  /** What the relay could do, for the owner to read first. */
  warning: string
  /** Set for ntfy. */
  subscription?: { server: string; topic: string }
  /** Resolves once a test message is on its way: at once for ntfy, and for Telegram with whoever opened the link. */
  joined: Promise<{ name?: string }>
  accept(): Promise<Phone>
  close(): Promise<void>
}

interface Offer extends Pick<Enrolment, 'link' | 'subscription'> {
  relay: string
  paired: Promise<{ secret: PhoneSecret; transport: Transport; name?: string }>
}

const httpUntil =
  (ended: AbortSignal): Http =>
  async (url, { json, timeoutMs }) => {
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(json),
        redirect: 'manual',
        signal: AbortSignal.any([ended, AbortSignal.timeout(timeoutMs)]),
      })
      return { status: response.status, body: await response.text() }
    } catch (error) {
      if (ended.aborted) throw ended.reason
      const message = `${new URL(url).host} cannot be reached: ${messageOf(field(error, 'cause') ?? error)}.`
      throw new PurserError('relay_failed', message, 'Check the address and the connection.')
    }
  }

function offerNtfy(http: Http, server: string): Offer {
  const subscription = { server, topic: `purser-${randomBytes(20).toString('hex')}` }
  const { host, protocol, pathname } = new URL(server)
  // The Android app opens this form: https://docs.ntfy.sh/subscribe/phone/#ntfy-links
  const link = `ntfy://${host}${pathname.replace(/\/$/, '')}/${subscription.topic}${protocol === 'http:' ? '?secure=false' : ''}`
  const secret = { transport: 'ntfy', ...subscription } as const
  return {
    link,
    subscription,
    relay: host,
    paired: Promise.resolve({ secret, transport: ntfy(http, secret) }),
  }
}

async function offerTelegram(home: Home, http: Http, server: string, token: string): Promise<Offer> {
  const bot = openBot(http, { server, token })
  const username = String(field(await bot.call('getMe', undefined), 'username'))
  const relay = `@${username}`
  // Reading the updates of a bot that is in use would take its phone's answers away from the wallet.
  const state = await ifRunning(home, ({ wallet }) => wallet('state', {}))
  if (state?.phones?.some((phone) => phone.relay === relay)) {
    const hint = 'Remove that phone first, or make another bot.'
    throw new PurserError('already_added', `A phone uses ${relay} already.`, hint)
  }
  const code = randomBytes(16).toString('hex')

  async function pair(): Offer['paired'] {
    for (const batches = bot.updates(); ; ) {
      const { value: batch } = await batches.next()
      const start = batch.map(typedMessage).find((message) => message?.text === `/start ${code}`)
      if (!start) continue
      const { first_name: name, username: handle } = start.from
      const secret = { transport: 'telegram', server, token, chat: start.chat.id } as const
      return { secret, transport: telegram(http, secret), name: handle ? `${name} (@${handle})` : name }
    }
  }
  return { link: `https://t.me/${username}?start=${code}`, relay, paired: pair() }
}

/** Refuses a mistaken request before anything is asked for or sent. */
export function checkPhoneRequest(home: Home, request: PhoneRequest): Required<Omit<PhoneRequest, 'token'>> {
  refuseOnDevice(home, 'add a phone')
  const { transport, upTo = DEFAULT_PHONE_LIMIT } = request
  parseAmount(upTo)
  const [usualName, usualServer] =
    transport === 'ntfy' ? ['ntfy', NTFY_SERVER] : ['Telegram', TELEGRAM_SERVER]
  return {
    transport,
    upTo,
    name: parse(PhoneName, request.name ?? usualName, 'usage', 'Correct the name.'),
    server: parse(RelayUrl, request.server ?? usualServer, 'usage', "Correct the server's address."),
  }
}

export async function enrolPhone(home: Home, keys: OwnerKeys, request: PhoneRequest): Promise<Enrolment> {
  const { transport, name, server, upTo } = checkPhoneRequest(home, request)
  const ending = new AbortController()
  const end = (message: string): void =>
    ending.abort(new PurserError('cancelled', message, 'Nothing was changed.'))
  setTimeout(end, PAIRING_MS, 'Nobody opened the link within ten minutes.').unref()
  const http = httpUntil(ending.signal)
  const { link, subscription, relay, paired } =
    transport === 'ntfy'
      ? offerNtfy(http, server)
      : await offerTelegram(
          home,
          http,
          server,
          parse(BotToken, request.token ?? '', 'usage', 'Copy it from BotFather.'),
        )

  const joined = paired.then(async (phone) => {
    await phone.transport.send(WELCOME)
    return { name: phone.name }
  })
  // A link to a relay that fails is not worth showing. Telegram's failure comes later, to whoever waits for it.
  if (subscription) await joined
  else joined.catch(() => {})

  return {
    link,
    warning: relayWarning(server, upTo),
    subscription,
    joined,
    close: async () => end('Cancelled.'),
    async accept() {
      await joined
      const box = await encryptSecret(home, keys, 'phone-secret', (await paired).secret)
      const { phone } = await asOwner(home, keys, (owner) =>
        act(owner, { type: 'add-phone', name, relay, upTo, box }),
      )
      if (phone) return phone
      throw new PurserError(
        'invalid_answer',
        'The daemon did not say what became of it.',
        'See `purser phone list`.',
      )
    },
  }
}
