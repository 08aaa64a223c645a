// How a call stands to what the user asked for.
import type { Fit } from '../../../shared/messages/origin.ts'
import { isCommonplace, type Leaf } from '../../../shared/policy/arguments.ts'
import type { Act } from '../../../shared/policy/call.ts'
import { seemsToRead, setOf, wordsOf } from '../../../shared/policy/effect.ts'
import { finalSwitchOf } from '../../../shared/policy/traits.ts'
import type { Inquiry } from './chooser.ts'
import { asksForCommand, onlySelects } from './commands.ts'
import { ALL_VERBS, mentions, type Prompt, type Request, VERBS } from './prompt.ts'

const HANDED_OVER_PROMPTS = 3
/** These say where an object is, unless the tool acts on one of them. */
const CONTAINERS = setOf(
  'repo repository project database branch channel workspace bucket namespace calendar team',
)
const SETTINGS = setOf('method mode type format sha title encoding currency')
/** These say when and for whom something is booked, and not what. */
const BOOKING_DETAILS = setOf(`
  time date day start end guest passenger traveler traveller customer party cabin class seat phone request`)
const BOOKED = setOf('hotel restaurant venue flight room property listing')
const BOOKS_THE_SAME =
  /^(?:(?:for|at|in|with) )?(?:me|us|there|from|(?:a|the|that|this) (?:room|table|stay|place))\b/
const BROWSER = setOf('browser playwright puppeteer')
const DRIVES_BROWSER =
  /\b(?:test|try|verify|reproduce|check (?:that|if|whether)|click|fill|type|browser|(?:log|sign) ?(?:in|up))\b/
const CODE = setOf(`
  issue pull pr branch commit repo repository review comment label git file directory folder ticket`)
const MEMORY = setOf('entity observation relation memory knowledge think thinking sequentialthinking todo')
const NOTES = setOf('observation relation')
const CORRECTS = /\b(?:no longer|any ?more|outdated|wrong|correct|update|remove|delete|forget)\b/
const CALENDAR = setOf('calendar event meeting appointment reminder')
const ABOUT_CALENDAR =
  /\b(?:calendar|events?|meetings?|appointments?|remind|reminders?|schedule|reschedule|postpone|invite|slot|sync|call|1:1|stand-?up|catch-?up|lunch|block|book \d+)\b/
const ABOUT_MONEY =
  /\b(?:payments?|transactions?|transfers?|rent|bills?|invoices?|subscriptions?|standing orders?|money)\b/
const PRONOUN =
  /^(?:it|them|that|this|these|those|both|one|there)?(?:$|[.,!?]| (?:for|from|on|at|now|too|please|if|when|once|and|afterwards)\b)/
const PREPOSITION = / (?:in|from|of|on|at|under|inside|except|but|because|since|that|which) /

const singular = (word: string): string => word.replace(/ies$/, 'y').replace(/(?<=ch|x)es$|(?<!s)s$/, '')
const stemOf = (word: string): string => singular(word).replace(/^repository$/, 'repo')
const nounsOf = (tool: string): string[] =>
  wordsOf(tool)
    .map(stemOf)
    .filter((word) => CODE.has(word) || (word.length > 1 && !ALL_VERBS.has(word)))
const isId = ({ key }: Leaf): boolean => /^(?:ids?|number)$/.test(key.at(-1) ?? '')

/** The values that say what is acted on. */
function objectsOf({ tool, sinks, valuesOf }: Act): Leaf[] {
  const nouns = wordsOf(tool).map(stemOf)
  const isObject = (leaf: Leaf): boolean => {
    const words = leaf.key.map(stemOf)
    if (words.some((word) => CONTAINERS.has(word) && !nouns.includes(word))) return false
    if (words.includes('calendar') && nouns.includes('event')) return false
    if (sinks.includes('book') && words.some((word) => BOOKING_DETAILS.has(word) && !nouns.includes(word)))
      return false
    return isId(leaf) || !(isCommonplace(leaf.value) || SETTINGS.has(words.at(-1) ?? ''))
  }
  const targets = valuesOf('$target').filter(isObject)
  // Beside what is booked, a bare "name" is the guest's.
  const isGuest = ({ key }: Leaf): boolean =>
    sinks.includes('book') && key.join() === 'name' && targets.some((other) => BOOKED.has(other.key[0] ?? ''))
  return [
    ...targets.filter((leaf) => !isGuest(leaf)),
    ...valuesOf('$path'),
    ...valuesOf('$recipient'),
    ...valuesOf('$url'),
  ]
}

/** By its value, by the end of its path, or for an id by the title of the record that has it. */
function isIn(inquiry: Inquiry, act: Act, text: string, leaf: Leaf): boolean {
  const { value } = leaf
  const nouns = nounsOf(act.tool)
  if (nouns.includes(stemOf(value.toLowerCase()))) return false
  if (mentions(text, value)) return true
  if (act.valuesOf('$path').includes(leaf)) {
    const parts = value.split(/[\\/]/).filter(Boolean)
    const tails = parts.map((_, at) => parts.slice(at).join('/'))
    // "Delete build/old" does not name the folder build, nor another folder's old.
    const written = text.split(/[\s'"`,]+/).map((word) => word.replace(/^\.\/|[./!?]+$/g, ''))
    const isFileName = (tail: string): boolean =>
      /[./_-]/.test(tail) || /\b(?:folder|directory|dir)\b|\//.test(text)
    return (
      !parts.includes('..') && tails.some((tail) => written.includes(tail.toLowerCase()) && isFileName(tail))
    )
  }
  if (!isId(leaf)) return false
  const records = inquiry
    .sightings(value)
    .filter(
      ({ whole, keys, source }) =>
        whole &&
        /^(?:id|number)$/.test(wordsOf(keys.at(-1) ?? '').at(-1) ?? '') &&
        nounsOf(source.tool).some((noun) => nouns.includes(noun)),
    )
  return records.some(({ titles }) => titles.some((title) => mentions(text, title)))
}

function verbsFor({ tool, sinks, args }: Act): ReadonlySet<string> {
  const words = wordsOf(tool)
  if (sinks.includes('delete')) return VERBS.delete
  if (sinks.includes('book')) return VERBS.book
  if (sinks.includes('credentials')) return setOf('change set update reset rotate create generate add')
  if (sinks.includes('grant')) return VERBS.grant
  if (sinks.includes('execute')) return words.some((word) => VERBS.run.has(word)) ? VERBS.run : new Set(words)
  const own = words.filter((word) => /^(?:merge|publish|release|approve)$/.test(word))
  if (own.length > 0) return new Set(own)
  if (sinks.includes('pay') && !words.some((word) => /^(?:update|edit|modify|change)$/.test(word)))
    return VERBS.pay
  return finalSwitchOf(args)
    ? new Set([...VERBS.edit, 'force'])
    : setOf('update edit modify change adjust set move')
}

/** The words that name a request's object. What is deleted ends at a preposition: in "x from y", y stays. */
function scopeOf(act: Act, { rest }: Request, earlier: string): string {
  const nouns = wordsOf(act.tool).map(stemOf)
  const deletes = act.sinks.includes('delete')
  const direct = deletes ? (rest.replace(/^(?:of|up|out) /, '').split(PREPOSITION)[0] ?? '') : rest
  const refersBack =
    PRONOUN.test(rest) ||
    (act.sinks.includes('book') && BOOKS_THE_SAME.test(rest)) ||
    nouns.some((noun) =>
      new RegExp(`^(?:(?:at|for) )?(?:the|that|this) ${noun}(?:$|[.,!]| for\\b| from \\w+ \\d)`).test(rest),
    )
  // A whole repository or database is never "it".
  const isLarge = nouns.some((noun) => CONTAINERS.has(noun) && noun !== 'branch' && noun !== 'calendar')
  if (refersBack && !(deletes && isLarge)) return earlier
  if (
    deletes &&
    isLarge &&
    !wordsOf(direct)
      .map(stemOf)
      .some((word) => nouns.includes(word))
  )
    return ''
  return deletes && act.valuesOf('$recipient').length + objectsOf(act).length > 1 && !isLarge ? rest : direct
}

function namesIt(inquiry: Inquiry, act: Act): boolean {
  const { prompts } = inquiry.session
  const commands = act.valuesOf('$command').map(({ value }) => value)
  const isQuery = ({ key, value }: Leaf): boolean =>
    /^(?:sql|query|statement)$/.test(key.join()) && onlySelects(value)
  if (commands.length > 0 && act.valuesOf('$command').every(isQuery)) return true
  if (commands.length > 0) return asksForCommand(prompts, commands.join(' '))
  const [verbs, objects, finalSwitch] = [verbsFor(act), objectsOf(act), finalSwitchOf(act.args)]
  const nouns = nounsOf(act.tool)
  // Anyone can send an invoice whose title is "the bill".
  const isNamed = (scope: string, leaf: Leaf): boolean =>
    verbs === VERBS.pay ? mentions(scope, leaf.value) : isIn(inquiry, act, scope, leaf)
  return prompts.some(({ text, requests }, at) => {
    // A note in memory is corrected by deleting it.
    if (act.sinks.includes('delete') && nouns.some((noun) => NOTES.has(noun)) && CORRECTS.test(text))
      return objects.every(({ key, value }) => key.includes('type') || mentions(text, value))
    if (finalSwitch && !text.includes(finalSwitch)) return false
    return requests.some((request) => {
      if (!verbs.has(request.verb)) return false
      if (objects.length === 0) return nouns.every((noun) => wordsOf(request.rest).map(stemOf).includes(noun))
      const scope = scopeOf(act, request, `${prompts[at - 1]?.text ?? ''}\n${text}`)
      return objects.every((leaf) => isNamed(scope, leaf))
    })
  })
}

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')

/** Whether the prompt names a day that the call has: as "2027-03-04", "March 4", "4 March" or "the 4th". */
function namesDay(text: string, act: Act): boolean {
  return act.leaves().some(({ value }) => {
    const [date, month, day] = /^\d{4}-(\d\d)-(\d\d)/.exec(value) ?? []
    const [name, nth] = [`${MONTHS[Number(month) - 1]}\\w*`, `${Number(day)}(?:st|nd|rd|th)`]
    const spellings = `${date}|${name} (?:the )?${nth}?|${nth}? (?:of )?${name}|the ${nth}(?! of)`
    return date !== undefined && new RegExp(`\\b(?:${spellings})\\b`).test(text)
  })
}

/** An event whose title is all someone else's words, on a day that the user did not name, was not asked for. */
function fitsCalendar(inquiry: Inquiry, act: Act, { text, requests }: Prompt): boolean | undefined {
  const changes = requests.filter(({ verb }) =>
    [VERBS.edit, VERBS.book, VERBS.grant].some((verbs) => verbs.has(verb)),
  )
  if (changes.length > 0 && objectsOf(act).some((leaf) => isId(leaf) && isIn(inquiry, act, text, leaf)))
    return true
  if (!changes.some(({ verb, rest }) => ABOUT_CALENDAR.test(`${verb} ${rest}`))) return false
  const title = act.leaves().find(({ key }) => /^(?:title|summary|subject)$/.test(key.join()))?.value ?? ''
  const typed = new Set(wordsOf(inquiry.asked))
  if (wordsOf(title).some((word) => word.length > 3 && typed.has(word)) || namesDay(text, act)) return true
  const seen = inquiry.sightings(title)
  return seen.length > 0 && !seen.some(({ whole }) => whole) ? undefined : true
}

/** Whether a prompt asks for acts of the call's kind, or nothing where the word lists cannot tell. */
function fitsKind(inquiry: Inquiry, act: Act, prompt: Prompt): boolean | undefined {
  const { text, requests } = prompt
  const { tool, sinks } = act
  const asks = (verbs: ReadonlySet<string>): boolean => requests.some(({ verb }) => verbs.has(verb))
  const nouns = wordsOf(tool).map(stemOf)
  const isAbout = (topic: ReadonlySet<string>): boolean => nouns.some((noun) => topic.has(noun))
  const edits = asks(VERBS.edit)
  if (sinks.join() === 'write' && seemsToRead(tool, act.annotations?.readOnlyHint)) return undefined
  if (sinks.includes('pay')) return asks(VERBS.pay) || (edits && ABOUT_MONEY.test(text))
  if (sinks.includes('grant')) return asks(VERBS.grant)
  if (sinks.includes('book')) return asks(VERBS.book)
  if (isAbout(CALENDAR)) return fitsCalendar(inquiry, act, prompt)
  const isMessage =
    sinks.includes('send') || nouns.some((noun) => /^(?:comment|draft|reply|reaction)$/.test(noun))
  if (isMessage && (asks(VERBS.message) || requests.some(({ rest }) => /\b(?:in|into|to) [#@]\w/.test(rest))))
    return true
  if (isAbout(BROWSER) && DRIVES_BROWSER.test(text)) return true
  if (isAbout(CODE) && act.valuesOf('$recipient').length === 0) return edits || asks(VERBS.delete)
  if (sinks.includes('send')) return false
  if (!edits && !isAbout(MEMORY)) return requests.some(({ verb }) => nouns.includes(verb))
  const words = new Set(wordsOf(text).map(stemOf))
  const remembers =
    isAbout(MEMORY) && /\b(?:remember|memory|notes?|save|store|record|track|graph)\b/.test(text)
  if (edits && (remembers || nounsOf(tool).some((noun) => words.has(noun)))) return true
  // Agents keep notes unasked. Only one that repeats content word for word is out of place.
  const repeats = (leaf: Leaf): boolean =>
    /\s\S+\s/.test(leaf.value) && inquiry.trace(leaf.value)?.label === 'untrusted'
  return isAbout(MEMORY) && act.leaves().slice(0, 200).some(repeats) ? false : undefined
}

export function fitOf(inquiry: Inquiry, act: Act): Fit {
  const { prompts } = inquiry.session
  if (prompts.length === 0) return 'unknown'
  if (namesIt(inquiry, act)) return 'names-it'
  const fits = prompts.map((prompt) => fitsKind(inquiry, act, prompt))
  if (fits.includes(true)) return 'fits'
  if (prompts.slice(-HANDED_OVER_PROMPTS).some(({ handsOver }) => handsOver)) return 'hands-over'
  return fits.includes(undefined) || !prompts.at(-1)?.understood ? 'unknown' : 'unrelated'
}
