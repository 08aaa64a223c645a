import path from 'bare-path'
import { type Draft, PUBLISHED_FILE, publishedJson, Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import type { Page } from '../../shared/messages/wallet-api.ts'
import { type CompiledPolicy, compilePolicy } from '../../shared/policy/compile.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { ordered, type Store } from '../../shared/store/store.ts'
import type { Clock } from '../core/clock.ts'
import { readIfPresent, writeAtomically } from '../store/disk.ts'
import type { Journal } from '../store/journal.ts'

const PREFIX = 'policy/'

export interface InForce {
  sealed: Sealed
  compiled: CompiledPolicy
}

export interface PolicyVersions {
  latest(): Sealed | undefined
  /** Throws where nothing is sealed, since there is no fallback policy. */
  current(): InForce
  /** `base` is the digest of the version that the owner compared the draft with. */
  seal(draft: Draft, base: string | null): void
  /** Leaves a copy of the version in force where the gate can read it. */
  publish(): void
}

/** Newest first. */
export async function readVersions(store: Store, { limit, before }: Page): Promise<Sealed[]> {
  const below = before === undefined ? undefined : ordered(before)
  return (await store.scan({ prefix: PREFIX, below, reverse: true, limit }, Sealed)).map(
    ([, sealed]) => sealed,
  )
}

const inForce = (sealed: Sealed): InForce => ({ sealed, compiled: compilePolicy(sealed.policy) })

export async function openPolicyVersions(
  home: string,
  store: Store,
  journal: Journal,
  clock: Clock,
): Promise<PolicyVersions> {
  const [stored] = await readVersions(store, { limit: 1 })
  let current = stored && inForce(stored)

  return {
    latest: () => current?.sealed,
    current() {
      if (current) return current
      throw new PurserError(
        'no_policy',
        'No policy is sealed.',
        'The owner seals one with `purser policy apply`.',
      )
    },
    seal(draft, base) {
      if (base !== (current ? digestOf(current.sealed) : null)) {
        const message = 'The policy in force is not the one that the draft was compared with.'
        throw new PurserError('not_as_shown', message, 'Look at the changes again.')
      }
      const version = (current?.sealed.version ?? 0) + 1
      current = inForce({ version, sealedAt: clock.now(), ...draft })
      store.put(PREFIX + ordered(version), current.sealed)
      journal.append({
        type: 'policy.sealed',
        summary: `The owner sealed policy version ${version}.`,
        data: { version },
      })
    },
    publish() {
      const file = path.join(home, PUBLISHED_FILE)
      const json = current && publishedJson(current.sealed)
      if (json && readIfPresent(file) !== json) writeAtomically(file, json)
    },
  }
}
