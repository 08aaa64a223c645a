import * as v from 'valibot'

/** One finding of `purser doctor`. A "fail" keeps the wallet from paying, or its records from being trusted. */
export const Check = v.object({
  name: v.string(),
  status: v.picklist(['ok', 'warn', 'fail']),
  message: v.string(),
  hint: v.optional(v.string()),
})
export type Check = v.InferOutput<typeof Check>
