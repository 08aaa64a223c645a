import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import type { Chain } from '../money/assets.ts'
import { quote, visible } from '../wording/text.ts'
import {
  AMOUNT_LIMITS,
  argumentTests,
  Contact,
  Limit,
  Match,
  Policy,
  Rule,
  SCHEMA,
  Sink,
} from './document.ts'
import { findIneffective } from './ineffective.ts'
import { type Report, type Surroundings, settleReferences } from './references.ts'
import { type Path, type Problem, readSource } from './source.ts'
import { unknownWord } from './suggest.ts'

const MAX_PROBLEMS = 100
const CHECKS = [settleReferences, findIneffective]

const LIMIT_KEYS = new Map(
  Limit.options.flatMap(({ entries }) =>
    ('literal' in entries.type ? [entries.type.literal] : AMOUNT_LIMITS).map((type): [string, string[]] => [
      type,
      Object.keys(entries),
    ]),
  ),
)

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The keys that the mapping at `path` may have. */
function keysAt(path: Path, mapping: unknown): string[] {
  if (path.length === 0) return Object.keys(Policy.entries)
  if (path[0] === 'limits') return LIMIT_KEYS.get(String(isRecord(mapping) && mapping.type)) ?? []
  if (path[0] === 'lists') return Object.keys(Contact.entries)
  if (path[0] === 'sinks') return Object.keys(Sink.entries)
  if (path.length === 2) return Object.keys(Rule.entries)
  if (path[2] === 'match') return Object.keys(Match.entries)
  if (path.at(-1) === 'provenance') return ['label']
  return ['all', 'any', 'not', 'arg', ...Object.keys(argumentTests), 'session_tainted']
}

function explain(issue: v.BaseIssue<unknown>, path: Path, knownKeys: typeof keysAt): string {
  const key = String(path.findLast((step) => typeof step === 'string') ?? 'policy')
  const { type, input, expected } = issue
  if (type === 'strict_object' && expected === 'never') {
    if (/^\d+(\.\d+)?$/.test(key))
      return 'An amount has a comma, which could mark decimals or thousands. Write 1000 or 1.5.'
    if (/^\w+:\S/.test(key)) return `${quote(key)} needs a space after its colon.`
    return unknownWord(key, 'key', knownKeys(path.slice(0, -1), issue.path?.at(-1)?.input))
  }
  if (input === undefined) return `${quote(key)} is missing.`
  if (type === 'strict_object' || expected === 'Object')
    return `${quote(key)}: Expected keys with values, as in { key: value }.`
  if (type === 'variant') return unknownWord(String(input), 'type of limit', [...LIMIT_KEYS.keys()])
  if (type === 'picklist') return unknownWord(String(input), key, expected?.match(/[\w-]+/g) ?? [])
  return `${quote(key)}: ${visible(issue.message.slice(0, 300))}`.replace(/\.?$/, '.')
}

/** Says what a schema found wrong with a YAML document. */
export function reportIssues(
  found: readonly v.BaseIssue<unknown>[],
  knownKeys: typeof keysAt,
  report: (path: Path, message: string, onKey: boolean) => void,
): void {
  const issues = found.slice(0, MAX_PROBLEMS).map((issue) => ({
    issue,
    path: issue.path?.map(({ key }) => (typeof key === 'number' ? key : String(key))) ?? [],
    unknownKey: issue.type === 'strict_object' && issue.expected === 'never',
  }))
  // A misspelt key is also a missing one, and only the first is worth saying.
  const parentOf = (path: Path): string => path.slice(0, -1).join('/')
  const misspelt = new Set(issues.filter(({ unknownKey }) => unknownKey).map(({ path }) => parentOf(path)))
  for (const { issue, path, unknownKey } of issues) {
    if (issue.input !== undefined || !misspelt.has(parentOf(path)))
      report(path, explain(issue, path, knownKeys), unknownKey)
  }
}

const isBlank = (value: unknown): boolean => value === '' || value === '~' || value === 'null'

/** A heading with nothing under it, as when its items are commented out, is an empty list. */
function withoutBlanks(document: Record<string, unknown>): Record<string, unknown> {
  const { lists } = document
  const filled = isRecord(lists)
    ? {
        lists: Object.fromEntries(
          Object.entries(lists).map(([name, list]) => [name, isBlank(list) ? [] : list]),
        ),
      }
    : {}
  const isEmptySection = (key: string, value: unknown): boolean =>
    key in Policy.entries &&
    key !== 'schema' &&
    (isBlank(value) || (Array.isArray(value) && value.length === 0))
  return Object.fromEntries(
    Object.entries({ ...document, ...filled }).filter(([key, value]) => !isEmptySection(key, value)),
  )
}

export interface Checked {
  /** Absent if there are problems. */
  policy?: Policy
  problems: Problem[]
}

/**
 * A mistake that the sealed version has too is not reported: it was sealed before it could be found, and must
 * not stand in the way of other changes.
 */
function checkMeaning(policy: Policy, around: Surroundings, report: Report): void {
  const { sealed, agents } = around
  const causeOf = (message: string): string => message.replace(/ (Did you mean|Use one of).*/, '')
  let inherited: Set<string> | undefined
  function mistakesOfSealed(): Set<string> {
    const found = new Set<string>()
    const note: Report = (_path, message) => found.add(causeOf(message))
    if (!sealed) return found
    for (const check of CHECKS) check(sealed.policy, { chains: sealed.settings.chains, agents }, note)
    return found
  }
  for (const check of CHECKS) {
    check(policy, around, (path, message) => {
      inherited ??= mistakesOfSealed()
      if (!inherited.has(causeOf(message))) report(path, message)
    })
  }
}

export type Context = Omit<Surroundings, 'chains'>

/** Reads policy.yaml, or a bare list of rules, and gives its problems in the order of the file. */
export function checkPolicy(text: string, chains: readonly Chain[], context?: Context): Checked {
  const { value, problems, problemAt } = readSource(text)
  const refused = (): Checked => ({
    problems: problems.slice(0, MAX_PROBLEMS).sort((a, b) => a.line - b.line),
  })
  if (problems.length > 0) return refused()
  const report = (path: Path, message: string, onKey = false): void => {
    if (problems.length < MAX_PROBLEMS)
      problems.push(problemAt(Array.isArray(value) ? path.slice(1) : path, message, onKey))
  }
  const document = Array.isArray(value) ? { rules: value } : value
  if (!isRecord(document)) {
    report(
      [],
      `${isBlank(value) ? 'The policy is empty' : 'This is not a policy'}. A policy starts with "schema: ${SCHEMA}".`,
    )
    return refused()
  }

  const result = v.safeParse(Policy, withoutBlanks(document))
  if (result.success) {
    checkMeaning(result.output, { ...context, chains }, report)
    return problems.length > 0 ? refused() : { policy: result.output, problems }
  }
  reportIssues(result.issues, keysAt, report)
  return refused()
}

export function parsePolicy(text: string, chains: readonly Chain[], context?: Context): Policy {
  const { policy, problems } = checkPolicy(text, chains, context)
  if (policy) return policy
  const shown = problems.slice(0, 5).map(({ line, message }) => `line ${line}: ${message}`)
  const more =
    problems.length > shown.length ? ` There are ${problems.length - shown.length} more problems.` : ''
  throw new PurserError(
    'invalid_policy',
    `The policy has an error on ${shown.join(' Also on ')}${more}`,
    'Correct the file; docs/policy.md lists its keys. The sealed policy stays in force.',
  )
}
