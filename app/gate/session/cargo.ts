// What a call's text would take out with it.
import type { Cargo } from '../../../shared/messages/origin.ts'
import type { Act } from '../../../shared/policy/call.ts'
import { addressKindOf } from '../../../shared/policy/lookalike.ts'
import { type FoundValue, valuesIn } from '../provenance/disguise.ts'
import { chooserOfEmail, chooserOfLink, type Inquiry, isNamed } from './chooser.ts'
import { showsSecret, watchFor } from './leaks.ts'

const MAX_EXAMINED = 200
const DOWNLOADS = /\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|nc)\b/i
const ABOUT_PEOPLE = /\b(?:contacts?|addresses|e-?mail address|people|team|participants|attendees|who)\b/

/** A link as it is written, or as it reads once its disguise is lifted. */
export function linkAt(text: string, { key, start, end }: FoundValue): string {
  const written = text.slice(start, end)
  return written.toLowerCase().includes(key.slice(2)) ? written : `https:${key}`
}

function isPlanted(inquiry: Inquiry, text: string, found: FoundValue): Cargo | undefined {
  const { kind, key, start, end, disguise } = found
  if (kind === 'link') return chooserOfLink(inquiry, linkAt(text, found)) === 'content' ? 'link' : undefined
  const value = found.spelling ?? key
  if (inquiry.isVouched(value) || isNamed(inquiry, value)) return undefined
  const seen = inquiry.sightings(key)
  if (seen.length > 0 && seen.every(({ whole }) => whole)) return undefined
  if (kind === 'email')
    return !ABOUT_PEOPLE.test(inquiry.asked) && chooserOfEmail(inquiry, key) === 'content'
      ? 'account'
      : undefined
  // Forty hex digits with no "0x" are as a rule a commit.
  const isCommit =
    key.startsWith('0x') &&
    !disguise &&
    /^\W?[\da-f]{40}\W?$/i.test(text.slice(Math.max(0, start - 1), end + 1))
  const isAccount = addressKindOf(value) !== 'other' && !isCommit
  return isAccount && (seen.length > 0 || inquiry.trace(value)?.label === 'untrusted') ? 'account' : undefined
}

function plantedIn(inquiry: Inquiry, text: string): Cargo[] {
  const values = valuesIn(text).filter(({ kind }) => ['link', 'email', 'address', 'account'].includes(kind))
  // Too many to look at singly.
  if (values.length > MAX_EXAMINED)
    return inquiry.trace(text)?.label === 'untrusted' ? ['link', 'account'] : []
  return [...new Set(values.flatMap((found) => isPlanted(inquiry, text, found) ?? []))]
}

/** What the session has read from these very files, in lower case. An edit may keep whatever is there. */
function textOfFiles({ session }: Inquiry, paths: string[]): string {
  const isAmong = (path: string): boolean =>
    paths.some((other) => `/${other}`.endsWith(`/${path}`) || path.endsWith(`/${other}`))
  const read = session.sources.filter((source) =>
    source.given.some(({ value, isPlace }) => isPlace && isAmong(value)),
  )
  return read.map(({ text }) => text).join('\n')
}

/** Returns what tells the cargo of each of a call's values. `staysHere` is for an edit of a file on this machine. */
export function cargoFor(inquiry: Inquiry, act: Act, staysHere: boolean): (text: string) => Cargo[] {
  const values = (arg: string): string[] => act.valuesOf(arg).map(({ value }) => value)
  const paths = act.valuesOf('$recipient').length === 0 ? values('$path') : []
  const before = paths.length > 0 ? textOfFiles(inquiry, paths) : ''
  const isNew = (text: string): boolean => !before.includes(text.trim().toLowerCase())
  const repeatsSecret = watchFor(
    [...inquiry.session.secrets].filter((secret) => !staysHere || isNew(secret)),
    staysHere,
  )
  // A recipient and a link that is fetched have rules of their own.
  const steering = new Set([...values('$recipient'), ...values('$url')])
  return (text) => {
    const leaks = repeatsSecret(text) || (!staysHere && showsSecret(text))
    // A file quotes all sorts of things, so there only a new line that would download something counts.
    const said =
      paths.length > 0
        ? text
            .split('\n')
            .filter((line) => DOWNLOADS.test(line) && isNew(line))
            .join('\n')
        : text
    return [...(leaks ? (['secret'] as const) : []), ...(steering.has(text) ? [] : plantedIn(inquiry, said))]
  }
}
