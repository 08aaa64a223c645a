// Answers the tests of a rule that need the session: `prompt`, `chosen_by`, `carries` and `file`.
import { PurserError } from '../../../shared/errors.ts'
import type { Chooser, Evidence } from '../../../shared/messages/origin.ts'
import { type Act, findingKey } from '../../../shared/policy/call.ts'
import { type CompiledPolicy, isVouched } from '../../../shared/policy/compile.ts'
import { isUnder } from '../../../shared/policy/roles.ts'
import type { Argument, Find } from '../../../shared/policy/rules.ts'
import { isLink } from '../../../shared/policy/traits.ts'
import type { Provenance } from '../provenance/provenance.ts'
import { cargoFor } from './cargo.ts'
import {
  chooserOfLink,
  chooserOfOwner,
  chooserOfRecipient,
  chooserOfTarget,
  type Inquiry,
  isNamed,
} from './chooser.ts'
import { isProjectFolder, isProtected, kindOfFile } from './files.ts'
import { fitOf } from './fit.ts'
import { type Sighting, sightingsOf } from './records.ts'
import type { Session } from './sessions.ts'

const MAX_RECORDED = 100
/** Each one reads through the session's results. */
const MAX_LOOKUPS = 2000

export interface Setting {
  session: Session
  policy: CompiledPolicy
  provenance: Pick<Provenance, 'trace'>
  evidence?: Evidence
  /** Where the gate runs, and the folders that its server was given. */
  folders: readonly string[]
  home: string
}

const askedIn = ({ prompts }: Session): string => prompts.map(({ text }) => text).join('\n')

/** The index remembers every session's prompts. A value is the user's only in the session whose prompt has it. */
export function withSessionLabels(
  evidence: Evidence,
  values: Record<string, string>,
  session: Session,
): Evidence {
  for (const [name, { label, near }] of Object.entries(evidence.origins)) {
    const value = values[name] ?? ''
    if (label !== 'user' || isNamed({ session, asked: askedIn(session) }, value)) continue
    evidence.origins[name] = {
      label: sightingsOf(session.sources, value).length > 0 ? 'untrusted' : 'unknown',
      near,
    }
  }
  return evidence
}

/** A server's folder that holds the project and more is not the project. */
function rootsOf({ session: { cwd }, folders }: Setting): string[] {
  if (cwd === undefined || !isProjectFolder(cwd)) return folders.filter(isProjectFolder)
  return [cwd, ...folders.filter((folder) => isProjectFolder(folder) && !isUnder(folder, cwd))]
}

/** A path beside a repository, an id or a recipient is not of this machine, or does not stay on it. */
const isLocalEdit = ({ sinks, leaves, valuesOf }: Act): boolean =>
  !sinks.includes('send') &&
  valuesOf('$path').some(({ key }) => !/name|attachment/.test(key.join())) &&
  valuesOf('$recipient').length + valuesOf('$url').length === 0 &&
  !leaves().some(({ key }) => /^(?:owner|repo|repository|bucket|id)$/.test(key.at(-1) ?? ''))

/** `recorded` fills with what the rules asked, so that `policy replay` can judge the call again. */
export function createFindings(setting: Setting): {
  findFor(act: Act): Find
  recorded: Record<string, readonly string[]>
} {
  const { session, policy, provenance, evidence, home } = setting
  const asked = askedIn(session)
  const sighted = new Map<string, Sighting[]>()
  const inquiry: Inquiry = {
    session,
    asked,
    isVouched: (value) => isVouched(policy, value),
    trace: (value) => provenance.trace({ value }).origins.value,
    sightings(value) {
      if (sighted.size >= MAX_LOOKUPS) {
        const message = `The call has more than ${MAX_LOOKUPS} recipients, links and targets.`
        throw new PurserError('too_large', message, 'Split it into smaller calls.')
      }
      const seen = sighted.get(value) ?? sightingsOf(session.sources, value)
      sighted.set(value, seen)
      return seen
    },
  }
  const recorded: Record<string, readonly string[]> = {}
  let room = MAX_RECORDED

  function chooserOf(act: Act, arg: string | undefined, { name, value }: Argument): Chooser {
    if (arg === 'to' || arg === '$recipient') return chooserOfRecipient(inquiry, act, value)
    if (arg === '$url' || isLink('', value)) return chooserOfLink(inquiry, value)
    if (arg === '$owner') return chooserOfOwner(inquiry, value)
    return chooserOfTarget(inquiry, value, evidence?.origins[name])
  }

  function findFor(act: Act): Find {
    const known = new Map<string, readonly string[]>()
    let cargoOf: ((text: string) => string[]) | undefined
    let local: boolean | undefined

    const workOut: Find = (test, arg, argument) => {
      if (test === 'prompt' || !argument) return [fitOf(inquiry, act)]
      if (test === 'chosen_by') return [chooserOf(act, arg, argument)]
      local ??= isLocalEdit(act)
      if (test === 'carries') {
        cargoOf ??= cargoFor(inquiry, act, local)
        return cargoOf(argument.value)
      }
      if (!local) return isProtected(argument.value, asked) ? ['protected'] : []
      return [kindOfFile(argument.value, { roots: rootsOf(setting), home, asked }) ?? []].flat()
    }

    return (test, arg, argument) => {
      const key = `${test} ${arg} ${argument?.value}`
      const cached = known.get(key)
      if (cached) return cached
      const words = workOut(test, arg, argument) ?? []
      known.set(key, words)
      if (words.length > 0 && room-- > 0) recorded[findingKey(test, arg, argument)] ??= words
      return words
    }
  }

  return { findFor, recorded }
}
