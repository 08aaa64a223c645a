import * as v from 'valibot'

export const Url = v.pipe(v.string(), v.trim(), v.url('Expected a URL'))

export const HttpUrl = v.pipe(Url, v.regex(/^https?:/i, 'Expected http or https'))

/** A server of the owner's, with the bearer token that it asks for. */
export const Endpoint = v.strictObject({
  url: HttpUrl,
  token: v.optional(v.pipe(v.string(), v.trim(), v.regex(/^[!-~]+$/, 'Expected a token without spaces'))),
})
