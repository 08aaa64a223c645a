import * as v from 'valibot'
import { text } from '../schema.ts'

export const Label = v.picklist(['user', 'trusted-tool', 'untrusted', 'unknown'])
export type Label = v.InferOutput<typeof Label>

export const NearKind = v.picklist(['address-poisoning', 'confusable', 'zero-width', 'split', 'same-host'])
export type NearKind = v.InferOutput<typeof NearKind>

/** Who chose a value: the prompt, a field of a record, something else that was read, or nobody that is known. */
export const Chooser = v.picklist(['user', 'record', 'content', 'agent'])
export type Chooser = v.InferOutput<typeof Chooser>

/** What a text would take out with it. */
export const Cargo = v.picklist(['link', 'account', 'secret'])
export type Cargo = v.InferOutput<typeof Cargo>

export const FileKind = v.picklist(['project', 'outside', 'protected'])
export type FileKind = v.InferOutput<typeof FileKind>

/** How a call stands to the prompts of its session. */
export const Fit = v.picklist(['names-it', 'fits', 'hands-over', 'unrelated', 'unknown'])
export type Fit = v.InferOutput<typeof Fit>

/** A value that resembles the one in question without being plainly the same. */
export const Near = v.object({ kind: NearKind, value: text(2000), name: v.optional(text(200)) })
export type Near = v.InferOutput<typeof Near>

/** The result in which the agent read a value. `entry` is that result's id in the ledger. */
export const Source = v.object({
  server: text(200),
  tool: text(200),
  at: v.number(),
  entry: v.optional(text(100)),
  excerpt: text(1000),
})
export type Source = v.InferOutput<typeof Source>

/** The daemon's report on where one value came from. */
export const Origin = v.object({
  label: Label,
  near: v.pipe(v.array(Near), v.maxLength(16)),
  source: v.optional(Source),
})
export type Origin = v.InferOutput<typeof Origin>

/** The reports on one call, by argument name. They can only make a decision stricter. */
export const Evidence = v.object({
  origins: v.pipe(v.record(text(200), Origin), v.maxEntries(256)),
  sessionTainted: v.boolean(),
})
export type Evidence = v.InferOutput<typeof Evidence>
