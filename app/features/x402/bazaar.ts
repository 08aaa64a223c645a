// The Bazaar, x402's directory of sellers: how a route asks to be listed, and how a directory is asked.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { parse } from '../../../shared/schema.ts'
import { exchange } from './exchange.ts'
import { Envelope } from './terms.ts'

const PAGE = 100
const MAX_LISTED = 2000
/** What a directory without a search answers. */
const NO_SEARCH = [404, 405, 501]

/** A facilitator that settles a payment with this extension may list the route. */
export function discoveryExtension(method: string): object {
  const takesBody = ['POST', 'PUT', 'PATCH'].includes(method)
  const input = {
    type: 'http',
    method,
    ...(takesBody ? { bodyType: 'json', body: {} } : { queryParams: {} }),
  }
  const properties = { type: { type: 'string', const: 'http' }, method: { type: 'string', enum: [method] } }
  const schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    properties: { input: { type: 'object', properties, required: ['type', 'method'] } },
    required: ['input'],
  }
  return { bazaar: { info: { input }, schema } }
}

const ifGiven = <S extends v.GenericSchema>(schema: S) => v.fallback(v.optional(schema), undefined)

const Input = v.object({ input: v.unknown() })
/** Version 1 describes a resource in each of its offers. */
const OldOffer = v.object({ description: ifGiven(v.string()), outputSchema: ifGiven(Input) })

const Resource = v.object({
  ...v.pick(Envelope, ['x402Version', 'accepts']).entries,
  resource: v.pipe(v.string(), v.maxLength(2000), v.regex(/^https?:\/\//i), v.url()),
  type: v.optional(v.literal('http')),
  description: ifGiven(v.string()),
  serviceName: ifGiven(v.string()),
  tags: ifGiven(v.array(v.string())),
  extensions: ifGiven(v.object({ bazaar: v.object({ info: Input }) })),
})

export interface Listed extends Pick<v.InferOutput<typeof Resource>, 'x402Version' | 'accepts'> {
  url: string
  description: string
  input?: unknown
}

/** An entry that cannot be read, or that is no HTTP resource, is left out. */
function listedOf(entry: unknown): Listed[] {
  const { success, output } = v.safeParse(Resource, entry)
  if (!success) return []
  const { x402Version, accepts, resource, serviceName, description, tags = [], extensions } = output
  const old = v.parse(ifGiven(OldOffer), accepts[0])
  const words = [serviceName, description ?? old?.description, tags.join(', ')].filter(Boolean)
  const input = extensions?.bazaar.info.input ?? old?.outputSchema?.input
  return [{ x402Version, accepts, url: resource, description: words.join(' · '), input }]
}

const Entries = v.array(v.unknown())
const Searched = v.object({ resources: Entries })
const Page = v.object({ items: Entries, pagination: ifGiven(v.object({ total: v.number() })) })

/** `complete` is false where a directory without a search has more entries than were read. */
export async function findListed(
  directory: string,
  { query, limit }: { query: string; limit: number },
  signal: AbortSignal,
): Promise<{ listed: Listed[]; complete: boolean }> {
  async function ask<S extends v.GenericSchema>(path: string, params: object, schema: S) {
    const url = new URL(directory)
    url.pathname = `${url.pathname.replace(/(\/discovery(\/resources|\/search)?)?\/?$/, '')}/discovery/${path}`
    for (const [name, value] of Object.entries({ type: 'http', ...params })) url.searchParams.set(name, value)
    const request = { url, method: 'GET', headers: { accept: 'application/json' } }
    const { status, body } = await exchange(request, 'sealed', signal)
    if (path === 'search' && NO_SEARCH.includes(status)) return undefined
    try {
      if (status !== 200) throw new Error(`it answered ${status}`)
      return parse(v.pipe(v.string(), v.parseJson(undefined, 'it sent no JSON'), schema), body.toString())
    } catch (error) {
      const message = `The directory at ${url.host} cannot be read: ${messageOf(error)}.`
      throw new PurserError(
        'fetch_failed',
        message,
        'Try again later, or check "x402.discovery" in config.json.',
      )
    }
  }

  const words = query.toLowerCase().split(/\s+/).filter(Boolean)
  const searched = words.length > 0 ? await ask('search', { query, limit }, Searched) : undefined
  if (searched) return { listed: searched.resources.flatMap(listedOf).slice(0, limit), complete: true }

  const fits = ({ url, description }: Listed): boolean =>
    words.every((word) => `${url} ${description}`.toLowerCase().includes(word))
  const listed: Listed[] = []
  for (let offset = 0; offset < MAX_LISTED; ) {
    const { items = [], pagination } = (await ask('resources', { limit: PAGE, offset }, Page)) ?? {}
    listed.push(...items.flatMap(listedOf).filter(fits))
    offset += items.length
    if (listed.length >= limit || items.length === 0 || offset >= (pagination?.total ?? 0))
      return { listed: listed.slice(0, limit), complete: true }
  }
  return { listed, complete: false }
}
