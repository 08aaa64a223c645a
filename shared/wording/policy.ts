import { nameOfCap } from '../policy/caps.ts'
import { describeWindow, leastReputation } from '../policy/conduct.ts'
import type { Condition, Contact, Limit, Rule, Sink } from '../policy/document.ts'

const quoted = (text: string): string => JSON.stringify(text)

/** A limit in the owner's words: what it is, and how it is set. */
export function describeLimit(limit: Limit): { name: string; value: string } {
  const whose = 'agent' in limit && limit.agent ? ` for the agent ${limit.agent}` : ''
  switch (limit.type) {
    case 'max_slippage':
      return { name: 'slippage limit', value: `${limit.percent}%` }
    case 'shared_budget':
      return { name: 'shared budget', value: `${limit.symbols.join(' and ')}, one for one` }
    case 'duplicate_window':
      return { name: 'time in which a repeat is a duplicate', value: `${limit.seconds} s` }
    case 'ask_expiry':
      return { name: 'time to answer an ask', value: `${limit.hours} h` }
    case 'cooldown_seconds':
      return { name: `pause between payments${whose}`, value: `${limit.seconds} s` }
    case 'require_confidence':
      return { name: `least confidence${whose}`, value: `${limit.min}` }
    case 'time_window':
      return { name: `time for spending${whose}`, value: describeWindow(limit) }
    case 'require_reputation': {
      const newPeers = limit.allow_new ? ', or no history' : ''
      return {
        name: `least reputation without approval${whose}`,
        value: `${leastReputation(limit)}${newPeers}`,
      }
    }
    default:
      return { name: nameOfCap(limit), value: `${limit.amount} ${limit.symbol}` }
  }
}

export const describeContact = ({ name, address, chains }: Contact): string =>
  `${address}${name ? ` (${quoted(name)})` : ''}${chains ? ` only on ${chains.join(' and ')}` : ''}`

const CHOOSERS = { user: 'you', record: 'a record', content: 'content', agent: 'the agent' }
const CARGOES = { link: 'a link from content', account: 'an account from content', secret: 'a secret' }
const FILES = { project: 'in the project', outside: 'outside the project', protected: 'a protected file' }
const FITS = {
  'names-it': 'asks for exactly this',
  fits: 'asks for acts of this kind',
  'hands-over': 'hands the task over',
  unrelated: 'asks for something else',
  unknown: 'is not known',
}

function describeCondition(condition: Condition): string {
  const { arg, provenance, near, in_list, equals, glob, first_seen, amount_gt, present } = condition
  const { all = [], any, not, session_tainted, prompt, chosen_by, carries, file, host, under } = condition
  const name = arg === '*' ? 'an argument' : arg?.startsWith('$') ? `the ${arg.slice(1)}` : quoted(arg ?? '')
  return [
    present !== undefined && `${name} is ${present ? 'given' : 'absent'}`,
    provenance && `the origin of ${name} is ${provenance.label.join(' or ')}`,
    near && `${name} resembles a known value (${near.join(', ')})`,
    in_list !== undefined && `${name} is on ${in_list}`,
    equals !== undefined && `${name} is ${quoted(equals)}`,
    glob !== undefined && `${name} fits ${quoted(glob)}`,
    first_seen !== undefined && `${name} is ${first_seen ? 'new' : 'not new'}`,
    amount_gt !== undefined && `${name} is above ${amount_gt}`,
    chosen_by && `${name} was chosen by ${chosen_by.map((each) => CHOOSERS[each]).join(' or ')}`,
    carries && `${name} carries ${carries.map((each) => CARGOES[each]).join(' or ')}`,
    file && `${name} is ${file.map((each) => FILES[each]).join(' or ')}`,
    host !== undefined && `${name} is at ${quoted(host)}`,
    under !== undefined && `${name} is in ${quoted(under)}`,
    prompt && `your prompt ${prompt.map((each) => FITS[each]).join(' or ')}`,
    session_tainted !== undefined && `the agent has read ${session_tainted ? '' : 'no '}untrusted content`,
    ...all.map(describeCondition),
    any && `(${any.map((each) => `(${describeCondition(each)})`).join(' or ')})`,
    not && `not (${describeCondition(not)})`,
  ]
    .filter(Boolean)
    .join(' and ')
}

const describeTools = ({ server, tool }: { server?: string; tool?: string }): string =>
  `${tool === undefined ? 'any tool' : `the tools ${quoted(tool)}`}${server === undefined ? '' : ` of ${quoted(server)}`}`

export function describeRule({ match, when, action, unless_allowed, description, reason }: Rule): string {
  const tools = match.server !== undefined || match.tool !== undefined
  const target = [match.sink?.join(', '), tools && describeTools(match)].filter(Boolean).join(' by ')
  const notes = [description, reason].flatMap((note) => (note === undefined ? [] : quoted(note)))
  return [
    `${action === 'ask' ? 'ask about' : action} ${target}`,
    when && ` when ${describeCondition(when)}`,
    unless_allowed && ', unless a rule allows it',
    notes.length > 0 && ` (${notes.join(', ')})`,
  ]
    .filter(Boolean)
    .join('')
}

export function describeSink(sink: Sink): string {
  const args = Object.entries(sink.args ?? {}).map(([name, pointer]) => `, ${name} at ${pointer}`)
  return `${describeTools(sink)}${args.join('')}`
}

/** What a replay must add, so that its count claims no more than is known. */
export const unjudgedNote = (calls: number): string =>
  `Not known for ${calls} of the gate's calls, whose arguments were too long to record.`
