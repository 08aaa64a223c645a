import * as v from 'valibot'
import { ErrorBody, PurserError } from '../errors.ts'
import { parse } from '../schema.ts'

const ToolResult = v.object({
  content: v.tuple([v.object({ text: v.string() })]),
  structuredContent: v.optional(v.unknown()),
})

/** What one of Purser's tools answered to "tools/call". Its error is thrown. */
export function parseToolResult<S extends v.GenericSchema>(result: S, answer: unknown): v.InferOutput<S> {
  const { content, structuredContent } = parse(ToolResult, answer)
  if (structuredContent !== undefined) return parse(result, structuredContent, 'invalid_answer')
  const { error } = parse(v.object({ error: ErrorBody }), JSON.parse(content[0].text))
  throw new PurserError(error.code, error.message, error.hint)
}
