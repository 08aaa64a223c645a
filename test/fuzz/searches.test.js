// A search of the ledger, and a directory's answer to a search for sellers.
import { once } from 'node:events'
import { createServer } from 'node:http'
import test from 'brittle'
import fc from 'fast-check'
import { matcherOf, termsOf } from '../../app/daemon/ledger/terms.ts'
import { findListed } from '../../app/features/x402/bazaar.ts'
import { anyText, attempt, damaged, edited, holds, madeOf } from '../support/fuzz.js'

test("the ledger's index hides no entry that a query matches", (t) => {
  const pieces = ['0x', '0X', '0', 'abcdef', 'a', 'É', 'ß', 'İ', 'Σ', 'ﬁ', '租', '𐐀', '\u200b', ' ', ':']
  const aText = fc.oneof(madeOf(pieces), anyText)
  return holds(t, 5000, aText, fc.nat(30), fc.nat(30), fc.boolean(), (summary, from, length, isWhole) => {
    const entry = { id: '1', type: 'call.allowed', at: 1, summary }
    const { terms, matches } = matcherOf({ text: isWhole ? summary : summary.slice(from, from + length) })
    if (!matches(entry)) return isWhole ? false : undefined
    const indexed = termsOf([entry])
    return terms.every((term) => indexed.has(term))
  })
})

test("a directory's damaged answer is refused, or lists only HTTP resources", async (t) => {
  let body
  let hasSearch
  const server = createServer(({ url }, response) => {
    response.writeHead(url.includes('/search') && !hasSearch ? 404 : 200).end(body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const directory = `http://127.0.0.1:${server.address().port}`

  const listing = {
    x402Version: 2,
    resource: `${directory}/weather`,
    type: 'http',
    serviceName: 'Weather',
    tags: ['weather'],
    accepts: [{ scheme: 'exact', description: 'Weather', outputSchema: { input: {} } }],
    extensions: { bazaar: { info: { input: { method: 'GET' } } } },
  }
  const answer = { resources: [listing], items: [listing], pagination: { total: 1 } }
  const bodies = fc.oneof(damaged(answer).map(JSON.stringify), edited(JSON.stringify(answer)))
  await holds(t, 600, bodies, fc.boolean(), async (...given) => {
    ;[body, hasSearch] = given
    const query = { query: 'weather', limit: 3 }
    const found = await attempt(() => findListed(directory, query, new AbortController().signal))
    if (!found?.listed.length) return
    const isSound = ({ url, description, accepts }) =>
      /^https?:$/.test(new URL(url).protocol) && typeof description === 'string' && Array.isArray(accepts)
    return found.listed.length <= 3 && found.listed.every(isSound)
  })
})
