import * as v from 'valibot'

/** Amounts have 64 bits, which JSON.parse would round, so each number is first made a string. */
export const ExactJson = v.pipe(
  v.string(),
  v.transform((json) =>
    json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/gs, (token) =>
      token[0] === '"' ? token : `"${token}"`,
    ),
  ),
  v.parseJson(),
)

export const Units = v.pipe(v.string(), v.regex(/^\d{1,20}$/), v.toBigint())

export const Refusal = v.pipe(ExactJson, v.object({ error: v.string() }))

/** Writes each bigint as a JSON number. No text of a request has the NUL that marks them. */
export const exactJsonOf = (value: unknown): string =>
  JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? `\0${each}` : each)).replace(
    /"\\u0000(\d+)"/g,
    '$1',
  )
