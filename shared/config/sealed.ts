import * as v from 'valibot'
import { Policy } from '../policy/document.ts'
import { text } from '../schema.ts'
import { WalletSettings } from './config.ts'

export const MAX_POLICY_CHARACTERS = 4 * 1024 * 1024

/** What the owner seals: policy.yaml as typed and as parsed, and the wallet's part of config.json. */
export const Draft = v.object({ text: text(MAX_POLICY_CHARACTERS), policy: Policy, settings: WalletSettings })
export type Draft = v.InferOutput<typeof Draft>

export const Sealed = v.object({ version: v.number(), sealedAt: v.number(), ...Draft.entries })
export type Sealed = v.InferOutput<typeof Sealed>

/** The copy of the sealed version that the isolate leaves in the home, for readers that need no wallet. */
export const PUBLISHED_FILE = 'sealed.json'

const POLICY_LINE = '\n,"policy":'

/** That file's JSON. The parsed policy, which may hold thousands of contacts, has the last line to itself. */
export const publishedJson = ({ policy, ...rest }: Sealed): string =>
  `${JSON.stringify(rest).slice(0, -1)}${POLICY_LINE}${JSON.stringify(policy)}}`

/** The same JSON for a reader that has no use for the parsed policy. */
export function withoutPolicy(json: string): string {
  const end = json.indexOf(POLICY_LINE)
  return end === -1 ? json : `${json.slice(0, end)}}`
}

/** A file in the home whose presence freezes the wallet. It lets anyone freeze one that is locked. */
export const FREEZE_FILE = 'frozen'
