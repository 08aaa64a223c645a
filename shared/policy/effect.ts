/** The sinks that another server's tool falls into without being declared. `write` is any other change. */
export const EFFECTS = ['pay', 'send', 'delete', 'execute', 'credentials', 'write'] as const
export type Effect = (typeof EFFECTS)[number]

export const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/))

const READ_VERBS = setOf(`
  get list read search find fetch query lookup describe show view inspect retrieve count check browse grep glob
  preview estimate simulate validate calculate compare explain summarize analyze echo ping whoami ls cat`)
/** Unlike those, these hide no later verb: Scroll is also a chain, as in `scroll_transfer`. */
const BROWSING = /\b(?:navigate|scrape|crawl)\b|\b(?:browser|page) (?:wait|hover|scroll)\b/
// A name with no verb is a read only if each of its words is one of these, as in `git_status`.
const READ_NOUNS = setOf(`
  status state info balance balances history tree diff log logs blame stats details metadata schema screenshot
  snapshot price prices weather time help version address git wallet account directory file browser server
  system current policy audit all staged unstaged`)
/** A name that ends in one of these and has no known verb, such as `pods_log`, is likely a read. */
const REPORTS = setOf(`
  status state info history log logs stats details metadata screenshot snapshot price prices reviews messages requests
  results summary diff`)
const DOCUMENTS = /^(files?|documents?|nodes?|notes?)$/
const VERBS: [Effect, ReadonlySet<string>][] = [
  [
    'pay',
    setOf(
      'pay transfer withdraw deposit swap bridge buy sell purchase refund charge wire remit tip donate stake trade spend payout',
    ),
  ],
  [
    'delete',
    setOf(`
    delete remove drop destroy erase purge wipe truncate clear cancel revoke rm unlink uninstall terminate kill trash
    flush prune kick ban deactivate`),
  ],
  [
    'execute',
    setOf('execute exec run eval evaluate shell bash spawn invoke call deploy install launch start sign'),
  ],
  [
    'send',
    setOf('send post publish reply forward share invite notify tweet upload push submit broadcast dial'),
  ],
  [
    'write',
    setOf(`
    write create update set add edit put patch insert upsert modify change replace move rename copy save store append
    mark make reset rotate grant approve accept reject merge commit apply enable disable toggle stop restart close
    schedule book reserve order place assign register subscribe unsubscribe archive restore import sync mint burn
    claim confirm checkout generate manage click type fill press trigger`),
  ],
]
const MONEY = setOf(`
  money payment payments funds transaction transactions tx crypto coin coins eth btc usdt usdc erc20 allowance`)
const SECRETS = setOf(`
  password passwords passwd passphrase passcode pin credential credentials secret secrets apikey 2fa mfa otp
  permission permissions protection firewall`)
/** At the end of a name these are verbs even after a reading one, as in `search_replace`. */
const NEVER_NOUNS = setOf('replace execute exec delete remove send pay write apply')
/** To trigger one of these runs code. */
const RUNNABLE =
  /^(workflow|pipeline|build|job|deployment|release|action|function|script|task|dag|ci|(web)?hook)s?$/
const JOINERS = setOf('and or then')

/** SQL and GraphQL that change something. */
const WRITING_QUERY =
  /\b((insert|merge|replace)\s+into|delete\s+from|update\s+\S{1,200}\s+set|truncate\s+table|(drop|alter|create)\s+(table|database|schema|index|view|user|role))\b|^\s*mutation\b/i

/** These are everyday words too, so in a search's `query` they count only in capitals. */
const WRITING_STATEMENT =
  /(?:^|;)\s*(?:GRANT|REVOKE|TRUNCATE|COPY|CALL|DROP|ALTER|CREATE|UPDATE|DELETE|INSERT)\s/

const MAX_REMEMBERED = 2000
const MAX_NAME_LENGTH = 100

/** One decision reads the same few names of tools and keys dozens of times. */
function remembering<T>(read: (name: string) => T): (name: string) => T {
  const known = new Map<string, { result: T }>()
  return (name) => {
    if (name.length > MAX_NAME_LENGTH) return read(name)
    const entry = known.get(name) ?? { result: read(name) }
    if (known.size >= MAX_REMEMBERED) known.clear()
    known.set(name, entry)
    return entry.result
  }
}

/** The words of a name such as `sendMoney`, `send_money` or `bank.send-money`. */
export const wordsOf = remembering((name): readonly string[] =>
  name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean),
)

const effectOfVerb = (word: string): Effect | undefined => VERBS.find(([, verbs]) => verbs.has(word))?.[0]

/** After a reading verb the rest names what is read, as in `get_order`, until a word such as "and". */
function actingVerbs(words: readonly string[]): Effect[] {
  const effects: Effect[] = []
  let reading = false
  for (const [at, word] of words.entries()) {
    if (JOINERS.has(word) || (at === words.length - 1 && NEVER_NOUNS.has(word))) reading = false
    else if (READ_VERBS.has(word)) reading = true
    const effect = reading ? undefined : effectOfVerb(word)
    if (effect) effects.push(effect)
  }
  return effects
}

function isReadingVerb(words: readonly string[], at: number): boolean {
  const [word = '', next] = words.slice(at)
  if (word === 'open') return DOCUMENTS.test(next ?? '')
  if (word === 'check' && (next === 'in' || next === 'out')) return false
  // At the end these are verbs in `issues_list`, but nouns in `shuffle_list`.
  const mayBeNoun = at > 0 && next === undefined && /^(list|view|check|count|query|preview)$/.test(word)
  return READ_VERBS.has(word) && (!mayBeNoun || /[^s]s$/.test(words[at - 1] ?? ''))
}

function namesARead(words: readonly string[]): boolean {
  // What follows "and" is a second verb, and one that is not known to read may write.
  if (words.some((word, at) => JOINERS.has(word) && !isReadingVerb(words, at + 1))) return false
  return (
    words.some((_, at) => isReadingVerb(words, at)) ||
    BROWSING.test(words.join(' ')) ||
    (words.length > 0 && words.every((word) => READ_NOUNS.has(word)))
  )
}

function namesSecret(words: readonly string[]): boolean {
  // In `pin_message` it is the verb.
  const pins = actingVerbs(words).length === 0 && !words.includes('code') && words.at(-1) !== 'pin'
  return (
    words.some((word) => SECRETS.has(word) && !(word === 'pin' && pins)) ||
    /\b(api|ssh|access|auth|deploy) (key|token)s?\b/.test(words.join(' '))
  )
}

/** What a tool's name says that it does, or nothing for a read. A name that says nothing is a write. */
export const effectOfName = remembering((tool): Effect | undefined => {
  const words = wordsOf(tool)
  const verbs = actingVerbs(words)
  if (verbs.length === 0 && namesARead(words)) return undefined
  if (namesSecret(words)) return 'credentials'
  if (words.includes('trigger') && words.some((word) => RUNNABLE.test(word))) return 'execute'
  if (/(?:^| )start (?:playback|timer)$/.test(words.join(' ')) && verbs.length === 1) return 'write'
  const verb = verbs.find((effect) => effect !== 'write') ?? 'write'
  return (verb === 'send' || verb === 'write') && words.some((word) => MONEY.has(word)) ? 'pay' : verb
})

/** Whether a tool is a write only because its name says nothing, and there is a sign that it reads. */
export function seemsToRead(tool: string, readOnlyHint: unknown): boolean {
  const words = wordsOf(tool)
  return actingVerbs(words).length === 0 && (readOnlyHint === true || REPORTS.has(words.at(-1) ?? ''))
}

/** A tool that is named like a read still acts when it is given a writing HTTP method or statement. */
export function effectOfArguments(args: unknown): Effect | undefined {
  if (typeof args !== 'object' || args === null) return undefined
  for (const [key, value] of Object.entries(args)) {
    if (typeof value !== 'string') continue
    if (/^(http_?)?method$/i.test(key) && /^\s*(post|put|patch|delete)\s*$/i.test(value)) return 'send'
    if (!/^(sql|query|statement)$/i.test(key)) continue
    const statement = /^query$/i.test(key) ? value : value.toUpperCase()
    if (WRITING_QUERY.test(value) || WRITING_STATEMENT.test(statement)) return 'execute'
  }
  return undefined
}
