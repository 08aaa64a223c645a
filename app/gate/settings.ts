import { dirname, resolve } from 'node:path'
import type { Config } from '../../shared/config/config.ts'
import type { Mode } from '../../shared/config/gate.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { type CompiledPolicy, compilePolicy, tighten } from '../../shared/policy/compile.ts'
import type { Policy } from '../../shared/policy/document.ts'
import { parsePolicy } from '../../shared/policy/parse.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { type Home, readText } from '../home/home.ts'
import { readGateConfig } from './gate-file.ts'

/** What one gate obeys. */
export interface Settings {
  mode: Mode
  waitSeconds: number
  policy: CompiledPolicy
  /** For Purser's own wallet, which applies the sealed policy itself: only the rules that the gate's file adds. */
  walletPolicy: CompiledPolicy
  /** The files beside the home's own that it was read from. */
  files: string[]
}

function addedPolicy(path: string, base: Policy, sealed: Sealed | undefined): Policy {
  const text = readText(path)
  if (text === undefined) {
    throw new PurserError(
      'invalid_policy',
      `There is no policy at ${path}.`,
      'Correct "policy.path" in the config.',
    )
  }
  try {
    return parsePolicy(text, sealed?.settings.chains ?? KNOWN_CHAINS, { base })
  } catch (cause) {
    const hint = 'Correct the file; docs/policy.md lists its keys.'
    throw new PurserError('invalid_policy', `${path}: ${messageOf(cause)}`, hint, cause)
  }
}

function walletPolicyOf({ policy, tightened }: CompiledPolicy): CompiledPolicy {
  const sealedRules = new Set(policy.rules.map(({ id }) => id))
  const whole = tightened?.policy ?? { ...policy, lists: {} }
  return compilePolicy({ ...whole, rules: whole.rules.filter(({ id }) => !sealedRules.has(id)) })
}

/** Lays a gate's own config file over the home's. Before `purser init` the policy is the everyday template. */
export function readSettings(
  home: Home,
  config: Config,
  sealed: Sealed | undefined,
  file?: string,
): Settings {
  const own = file === undefined || file === home.config ? undefined : readGateConfig(file, config)
  const { mode, approvals } = own ?? config
  const base = sealed?.policy ?? parsePolicy(TEMPLATES.everyday, KNOWN_CHAINS)
  const named =
    own?.policy && file
      ? { ...own.policy, dir: dirname(file) }
      : config.policy && { ...config.policy, dir: home.dir }
  const path = named && resolve(named.dir, named.path)
  // The home's policy.yaml is a draft until it is sealed.
  const added = path === home.policy ? undefined : path
  const compiled = compilePolicy(base)
  const policy = added ? tighten(compiled, addedPolicy(added, base, sealed)) : compiled
  const files = [own && file, added].filter((each) => each !== undefined)
  return { mode, waitSeconds: approvals.waitSeconds, policy, walletPolicy: walletPolicyOf(policy), files }
}
