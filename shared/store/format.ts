import type * as v from 'valibot'
import { messageOf, PurserError } from '../errors.ts'
import { parse } from '../schema.ts'

export function refuseNewer(what: string, format: unknown, known: number): void {
  if (typeof format !== 'number' || format <= known) return
  const message = `${what} has format ${format}, and this version of Purser reads up to ${known}.`
  throw new PurserError('newer_format', message, 'Upgrade Purser.')
}

interface StoredFile {
  name: string
  /** The newest that this version reads. */
  format: number
  /** These two are for the error about a damaged file. */
  code: string
  hint: string
}

/** Parses a JSON file that has a `format`. One from a later version is not taken for a damaged one. */
export function parseStored<S extends v.GenericSchema>(
  schema: S,
  text: string,
  { name, format, code, hint }: StoredFile,
): v.InferOutput<S> {
  let value: { format?: unknown } | null = null
  try {
    value = JSON.parse(text)
    return parse(schema, value)
  } catch (cause) {
    refuseNewer(name, value?.format, format)
    throw new PurserError(code, `${name} is damaged: ${messageOf(cause)}`, hint, cause)
  }
}
