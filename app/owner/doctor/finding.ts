import { errorBody } from '../../../shared/errors.ts'
import type { Check } from '../../../shared/messages/doctor.ts'

export type Finding = Omit<Check, 'name'>

export const ok = (message: string): Finding => ({ status: 'ok', message })
export const warn = (message: string, hint: string): Finding => ({ status: 'warn', message, hint })
export const fail = (message: string, hint: string): Finding => ({ status: 'fail', message, hint })

export function failed(error: unknown): Finding {
  const { message, hint } = errorBody(error)
  return fail(message, hint)
}

/** Examinations by name. One that throws has failed, and one that does not apply finds nothing. */
export type Examinations = Record<string, () => Finding | Finding[] | Promise<Finding | Finding[]>>

export async function examine(examinations: Examinations): Promise<Check[]> {
  const all = Object.entries(examinations).map(async ([name, run]) => {
    const found = await Promise.resolve().then(run).catch(failed)
    return [found].flat().map((finding) => ({ name, ...finding }))
  })
  return (await Promise.all(all)).flat()
}
