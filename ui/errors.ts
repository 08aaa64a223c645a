// Errors are worded once, for a terminal or an agent. Here they get the app's names for things.
import type { ErrorBody } from '../shared/errors.ts'
import { live } from './live.ts'

/** Where the app does what a command does. The first match counts. */
const PLACES: [command: RegExp, place: string][] = [
  [/^unlock/, 'the Unlock button'],
  [/^lock/, 'the Lock button'],
  [/^unfreeze/, 'the Unfreeze button'],
  [/^reinstate/, 'the list of what is suspended, above'],
  [/^accept-gap/, '"Accept the gap" above'],
  [/^start/, 'the Start button'],
  [/^(status|doctor)/, 'the check-up in Settings'],
  [/^(approvals|approve|deny)/, 'the Approvals screen'],
  [/^ledger verify/, 'Verify in Activity'],
  [/^(ledger|incident)/, 'the Activity screen'],
  [/^policy (apply|check|history)/, 'the Policy screen'],
  [/^strategy/, 'the Strategies screen'],
  [/^(agent|connect|protect|unprotect)/, 'the Agents screen'],
  [/^market (on|off)/, 'the switch on the Market screen'],
  [/^(lightning|rgb) (connect|disconnect|add)/, 'Networks in Settings'],
  [/^address/, 'the address under Receive'],
  [/^devices/, 'the list of devices in Settings'],
  [/^backup/, '"Back up" in Settings'],
  [/^wallet create/, '"Add a wallet" in Settings'],
  [/^wallet export/, '"Recovery phrase" in Settings'],
  [/^wallet recover/, '"Forgot the passphrase?" under Unlock'],
  [/^init( --no-wallet)?$/, 'the "Set up" button'],
]

const COMMAND = /(?:\b(Run|run|runs) )?`purser ([^`]+)`/g
const WEBHOOK_BY_HAND = /Set "alerts\.webhook" in config\.json.*/
const VERBS: Record<string, string> = { Run: 'Use', run: 'use', runs: 'uses' }
const ELSEWHERE = /\bthe server\b|\bCheck there\b/

/** Names the app's button in place of each command. A step on another machine keeps its command. */
export function withButtons(text: string): string {
  if (live.dashboard || ELSEWHERE.test(text)) return text
  return text
    .replace(WEBHOOK_BY_HAND, 'Set it under Alerts in Settings.')
    .replace(COMMAND, (whole, verb: string | undefined, command: string) => {
      const place = PLACES.find(([pattern]) => pattern.test(command))?.[1]
      if (place === undefined) return whole
      return verb ? `${VERBS[verb]} ${place}` : place
    })
}

export function forApp({ code, message, hint }: ErrorBody): ErrorBody {
  if (code === 'connection_lost') return { code, message, hint: 'Look at Activity before you try again.' }
  if (hint.includes('--accept-risk'))
    return { code, message, hint: 'Nothing was changed. Check the address with its owner.' }
  // The hint follows on the same line.
  return { code, message: withButtons(message).replace(/[^.?!]$/, '$&.'), hint: withButtons(hint) }
}

/** A quoted path that a message starts with, such as "webhook.url", or a name such as minPrice. */
const FIELD_NAME = /^"(?:\w+\.)*(\w+)"(?=:| is )|\b[a-z]+[A-Z_]\w+/g

/** Calls each field that an error names by its label in this form. */
export function withLabels(error: ErrorBody, form: HTMLFormElement): ErrorBody {
  const message = error.message.replace(FIELD_NAME, (whole, name = whole) => {
    const label = form.querySelector(`label:has([name="${name}"]) > span`)?.textContent
    return label ? `"${label}"` : whole
  })
  return { ...error, message }
}
