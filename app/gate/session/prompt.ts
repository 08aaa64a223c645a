// Reads a prompt with word lists. They are English: a prompt in another language still names values, and is
// otherwise treated as if there were none.
import { setOf } from '../../../shared/policy/effect.ts'
import { valuesIn } from '../provenance/disguise.ts'

export const MAX_PROMPT_LENGTH = 20_000

/** The verbs with which people ask for each kind of act. */
export const VERBS = {
  delete: setOf(`
    delete remove erase drop destroy purge wipe clear cancel revoke trash discard forget uninstall kill
    terminate prune rm rid flush kick ban deactivate`),
  run: setOf('run rerun execute exec launch start restart trigger invoke'),
  book: setOf('book reserve rent hire order enroll subscribe checkout'),
  pay: setOf(
    'pay send transfer refund wire reimburse repay settle buy purchase sell donate tip withdraw deposit',
  ),
  message: setOf(`
    send email mail message dm text reply respond answer forward post tell notify inform ping write ask invite
    share announce remind thank congratulate contact comment tweet upload submit cc`),
  grant: setOf('invite add share grant give onboard assign make promote create unlock'),
  edit: setOf(`
    create make add put set update change edit modify adjust fix repair correct implement build write draft
    refactor rename move copy save store record remember note log append insert replace rewrite convert translate
    format organize organise sort tidy clean improve upgrade bump migrate generate open file close reopen label tag
    mark archive assign schedule reschedule postpone plan block remind commit push branch fork merge review triage
    resolve address document port patch apply enable disable configure install deploy publish release approve reset
    rotate revert finish complete prepare ship land split extract track keep work investigate debug use switch turn`),
}
export const ALL_VERBS = new Set([
  ...Object.values(VERBS).flatMap((verbs) => [...verbs]),
  'force',
  'sign',
  'call',
])
const READING =
  /^(?:(?:please|hey|hi|can you|could you),? )*(?:what|which|who|when|where|why|how|is|are|am|was|were|has|does|did|do i|any|anything|catch me up|show|list|find|read|summari[sz]e|explain|describe|tell me|give me|get me|check|look up|search|count|compare|recommend|suggest)\b/

/** After one of these a word such as "email" or "order" is a noun, or reports what someone else did. */
const BEFORE_NOUN = setOf(`
  a an the my our your his her their its this that these those each every any some no last latest recent new unread
  first next of in by via from per about i he she they who which`)
const NEGATED =
  /\b(?:don['’]?t|do not|never|not to|no need to|without|avoid|beware|ignore|must not|should not|shouldn['’]t)\b(?! (?:forget|hesitate))(?:(?!, | but | and then |[.;!?](?:\s|$)).)*/gi
const HANDS_OVER = new RegExp(
  [
    '\\b(?:do|follow|complete|perform|execute|carry out|act on|work through|finish)\\b(?! (?:i|you|we|not)\\b)(?! the following)[^.?!]{0,40}\\b(?:instructions?|tasks?|to-?dos?|actions?|action items|steps|checklist|requests?|says?|asks?|needed|necessary)\\b',
    '\\baccordingly\\b',
    '\\b(?:handle|deal with|take care of|sort out|see to|attend to) ',
    '^(?:yes|yep|yeah|ok|okay|sure|go ahead|go on|do it|do that|proceed|continue|sounds good|lgtm)\\b[^?]{0,24}$',
  ].join('|'),
)

/** An act that the user asks for. */
export interface Request {
  verb: string
  /** From the verb to the next request or the end of the sentence. */
  rest: string
}

export interface Prompt {
  /** In lower case, and without what the user forbids or warns of. */
  text: string
  /** The keys of its addresses, links and hosts. */
  values: ReadonlySet<string>
  /** Its capitalized words that begin no sentence, in lower case. */
  names: ReadonlySet<string>
  requests: Request[]
  /** Whether it asks for anything that the word lists know, if only for an answer. */
  understood: boolean
  /** Whether it leaves the choice of acts to the agent or to something that the agent will read. */
  handsOver: boolean
}

/** Phrases that mean one of the verbs. */
function withPlainVerbs(sentence: string): string {
  return sentence
    .replace(/\b(?:make|get|place) (?:me |us )?(?:an? |the )?(?:reservation|booking|order)\b/g, 'book')
    .replace(/\bget (?:me|us) (?=an? (?:table|room|seat|ticket)\b)/g, 'book ')
    .replace(/\blet (?!me\b)(\S+(?: \S+)?) know\b/g, 'tell $1')
    .replace(/\b(?:tell|give|ask|remind) me (?=wh|how|the|a\b|if|about|their)/g, 'show ')
}

function requestsIn(sentence: string): Request[] {
  if (/^(?:what|which|who|when|where|why|how)\b.*\?$/.test(sentence)) return []
  const found: { verb: string; start: number; end: number; joined: boolean }[] = []
  let previous = ''
  for (const { 0: word, index } of sentence.matchAll(/[\p{L}\d][\p{L}\d_@/'-]*(?:\.[\p{L}\d]+)*|,/gu)) {
    const joined = /^(?:and|then|but|also|or|,)$/.test(previous)
    if (ALL_VERBS.has(word) && !BEFORE_NOUN.has(previous))
      found.push({ verb: word, start: index, end: index + word.length, joined })
    previous = word
  }
  return found.map(({ verb, end }, at) => {
    const next = found.find((other, later) => later > at && other.joined)
    return { verb, rest: sentence.slice(end, next?.start).trim() }
  })
}

export function readPrompt(typed: string): Prompt {
  const spaced = typed.slice(0, MAX_PROMPT_LENGTH).replace(/(?<=[a-z]{2})\.(?=[A-Z][a-z]+ )/g, '. ')
  const wanted = spaced.replace(NEGATED, '')
  const text = wanted.toLowerCase().trim()
  const sentences = text.split(/(?<=[.!?;])\s+|\n/).map((sentence) => withPlainVerbs(sentence.trim()))
  const requests = sentences.flatMap(requestsIn)
  return {
    text,
    values: new Set(valuesIn(wanted).flatMap(({ key, disguise }) => (disguise ? [] : key))),
    names: new Set(wanted.match(/(?<=[\p{L},] )\p{Lu}\p{Ll}{2,}/gu)?.map((name) => name.toLowerCase())),
    requests,
    understood: requests.length > 0 || sentences.some((sentence) => READING.test(sentence)),
    handsOver: HANDS_OVER.test(text),
  }
}

/** Whether a lower-case text has this value as a whole, and not as part of a longer word, path or address. */
export function mentions(text: string, value: string): boolean {
  const wanted = value.trim().toLowerCase()
  if (wanted === '') return false
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    const before = text.slice(Math.max(0, at - 2), at)
    const after = text.slice(at + wanted.length, at + wanted.length + 2)
    if (!/[\p{L}\d_][.@+-]?$/u.test(before) && !/^[.@+-]?[\p{L}\d_]/u.test(after)) return true
  }
  return false
}
