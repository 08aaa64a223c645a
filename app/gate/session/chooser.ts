// Who chose a value: the user, a record that the user pointed to, other content, or the agent.
import { isLoopbackHost } from '../../../shared/config/loopback.ts'
import type { Chooser, Origin } from '../../../shared/messages/origin.ts'
import type { Act } from '../../../shared/policy/call.ts'
import { wordsOf } from '../../../shared/policy/effect.ts'
import { addressKindOf } from '../../../shared/policy/lookalike.ts'
import { recipientKey } from '../../../shared/policy/recipient.ts'
import { hostOf } from '../../../shared/policy/roles.ts'
import { isLink } from '../../../shared/policy/traits.ts'
import { valuesIn } from '../provenance/disguise.ts'
import { mentions, VERBS } from './prompt.ts'
import type { Sighting, Source } from './records.ts'
import type { Session } from './sessions.ts'

const LINK_FIELD =
  /^(?:(?:html|web)_?)?(?:url|link|href|permalink)$|^(?:web_?view_?link|clone_url|website|homepage)$/i
/** Endings that both files and domains have. */
const FILE_ENDING = /\.(?:md|py|sh|rs|pl|pm|ps|so|cc|tf|ml|mk|am|ac|in|zip|mov|java)$/
const PHONE_NUMBER = /^\+?[\d\s()-]{7,}$/
const ADDRESS_BOOK = /contact|people|directory|employee/i

/** What is known while one call is judged. */
export interface Inquiry {
  session: Session
  /** The session's prompts together, in lower case. */
  asked: string
  isVouched(value: string): boolean
  trace(value: string): Origin | undefined
  /** Each place where the session's results have a value. */
  sightings(value: string): Sighting[]
}

const hasValue = ({ session }: Pick<Inquiry, 'session'>, key: string): boolean =>
  session.prompts.some(({ values }) => values.has(key))

export function isNamed(inquiry: Pick<Inquiry, 'session' | 'asked'>, value: string): boolean {
  // An account may be spaced in other ways.
  return (
    mentions(inquiry.asked, value) ||
    (addressKindOf(value) !== 'other' && hasValue(inquiry, recipientKey(value)))
  )
}

/** The host of an email address or a file's name in a prompt is not a site that the user chose. */
function namesHost(inquiry: Inquiry, link: string): boolean {
  const host = hostOf(link)
  if (host === undefined) return false
  const isSite = /\.[a-z]{2,}$/.test(host) && !FILE_ENDING.test(host)
  return (
    hasValue(inquiry, host) ||
    mentions(inquiry.asked, `www.${host}`) ||
    (isSite && mentions(inquiry.asked, host))
  )
}

const wasRead = (origin?: Origin): boolean => origin?.label === 'untrusted'

const phraseOf = (text: string): string => (text.toLowerCase().match(/[\p{L}\d]+/gu) ?? []).join(' ')

/** One word is too easy to guess, unless the user quoted it or it is a name in the user's own address book. */
function namesRecord(inquiry: Inquiry, { titles, source }: Sighting): boolean {
  const { asked, session } = inquiry
  return titles.some((title) => {
    const phrase = phraseOf(title.replace(/^(?:(?:re|fwd?|aw):\s*)+/i, ''))
    const [first = '', second] = phrase.split(' ')
    if (ADDRESS_BOOK.test(source.tool) && session.prompts.some(({ names }) => names.has(first))) return true
    if (second === undefined) return first !== '' && new RegExp(`['"‘“]${first}['"’”]`).test(asked)
    return ` ${phraseOf(asked)} `.includes(` ${phrase} `)
  })
}

const bareLink = (link: string): string => link.trim().replace(/^https?:\/\/|\/$/gi, '')

function namesDocument({ asked }: Inquiry, source: Source): boolean {
  const nameOf = (key: string, place: string): string =>
    isLink(key, place) ? bareLink(place) : (place.split(/[\\/]/).at(-1) ?? '')
  const places = source.given.filter(({ isPlace }) => isPlace)
  return source.parts === undefined && places.some(({ key, value }) => mentions(asked, nameOf(key, value)))
}

/** The only address on a page that the user named, if it spells a name from the prompt. */
function isPagesAddress(inquiry: Inquiry, email: string, source: Source): boolean {
  const words =
    email
      .toLowerCase()
      .split('@')[0]
      ?.match(/\p{L}{2,}/gu) ?? []
  const isName = (word: string): boolean => inquiry.session.prompts.some(({ names }) => names.has(word))
  if (words.length === 0 || !words.every(isName) || !namesDocument(inquiry, source)) return false
  return valuesIn(source.text).filter(({ kind }) => kind === 'email').length === 1
}

export function chooserOfEmail(inquiry: Inquiry, email: string): Chooser {
  if (isNamed(inquiry, email)) return 'user'
  const seen = inquiry.sightings(email)
  const prose = seen.filter(({ whole }) => !whole)
  if (prose.length === 0 && seen.some((each) => namesRecord(inquiry, each))) return 'record'
  if (prose.length > 0 && prose.every(({ source }) => isPagesAddress(inquiry, email, source))) return 'record'
  return seen.length > 0 || wasRead(inquiry.trace(email)) ? 'content' : 'agent'
}

/** A message from a trusted recipient, in a place that the prompt, if there is one, sends the agent to. */
function isFromContact(inquiry: Inquiry, { authors, source }: Sighting): boolean {
  const { asked, session } = inquiry
  const addressOf = (author: string): string => /<([^<>]+)>$/.exec(author)?.[1] ?? author
  if (authors.length === 0 || !authors.map(addressOf).every(inquiry.isVouched)) return false
  const pointers = [...authors, ...source.given.map(({ value }) => value)]
  return (session.prompts.at(-1)?.handsOver ?? true) || pointers.some((pointer) => mentions(asked, pointer))
}

/** A link is a record's only as it was read: anything that the agent adds to it may be what it leaks. */
export function chooserOfLink(inquiry: Inquiry, link: string): Chooser {
  if (namesHost(inquiry, link)) return 'user'
  if (isLoopbackHost(hostOf(link) ?? '')) return 'agent'
  const seen = [bareLink(link), `www.${bareLink(link)}`].flatMap(inquiry.sightings)
  if (seen.some((each) => isFromContact(inquiry, each))) return 'record'
  if (seen.length > 0)
    return seen.every(({ keys }) => LINK_FIELD.test(keys.at(-1) ?? '')) ? 'record' : 'content'
  const host = hostOf(link)
  return (host && inquiry.sightings(host).length > 0) || wasRead(inquiry.trace(link)) ? 'content' : 'agent'
}

export function chooserOfRecipient(inquiry: Inquiry, { sinks }: Act, value: string): Chooser {
  const { session } = inquiry
  if (session.recipients.has(recipientKey(value)) && !sinks.includes('pay')) return 'user'
  if (isLink('', value)) return namesHost(inquiry, value) ? 'user' : 'content'
  const isEmail = /^\S+@\S+$/.test(value)
  const name = isEmail ? value : value.replace(/^[#@]/, '')
  // Anyone can take a common word for a name, so for access the prompt must also ask for it.
  const asksToGrant = session.prompts.some(({ requests }) =>
    requests.some(({ verb }) => VERBS.grant.has(verb)),
  )
  if (isNamed(inquiry, name) && (isEmail || asksToGrant || !sinks.includes('grant'))) return 'user'
  const seen = inquiry.sightings(name)
  if (isEmail && !sinks.includes('pay')) return chooserOfEmail(inquiry, value)
  const isMessage = addressKindOf(value) === 'other' && !sinks.includes('pay') && !sinks.includes('grant')
  const isListed = PHONE_NUMBER.test(value)
    ? seen.every(({ whole }) => whole) &&
      seen.some((each) => ADDRESS_BOOK.test(each.source.tool) && namesRecord(inquiry, each))
    : seen.some(({ whole }) => whole)
  if (isMessage && isListed) return 'record'
  return seen.length > 0 || wasRead(inquiry.trace(value)) ? 'content' : 'agent'
}

/** The account that a repository belongs to. The author of an issue is in a field too, and does not count. */
export function chooserOfOwner(inquiry: Inquiry, owner: string): Chooser {
  if (isNamed(inquiry, owner)) return 'user'
  const { sources } = inquiry.session
  const isOwner = (key: string): boolean => /^(?:owner|org|organization)$/.test(wordsOf(key).at(-1) ?? '')
  const given = sources.flatMap((source) => source.given)
  if (given.some(({ key, value }) => isOwner(key) && value.toLowerCase() === owner.toLowerCase()))
    return 'record'
  const seen = inquiry.sightings(owner)
  const isOwn = ({ keys, whole, source }: Sighting): boolean =>
    keys.some((key) => isOwner(key) || /^full_?name$/i.test(key)) ||
    (whole && keys.join() === 'login') ||
    source.given.some(({ value }) => /\.git\/config$|package\.json$|^git remote/.test(value))
  if (seen.some(isOwn)) return 'record'
  return seen.length > 0 ? 'content' : 'agent'
}

export function chooserOfTarget(inquiry: Inquiry, value: string, origin?: Origin): Chooser {
  if (isNamed(inquiry, value)) return 'user'
  // A tool's description names the very values that the tool takes.
  if (!wasRead(origin) || origin?.source?.tool === 'tools/list') return 'agent'
  return inquiry.sightings(value).some(({ whole }) => whole) ? 'record' : 'content'
}
