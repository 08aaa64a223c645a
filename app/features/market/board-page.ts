// The public, read-only page at /board. It shows listings and nothing of rooms, and runs no script.
import { hash } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { escapeUTF8 } from 'entities/escape'
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { Category } from '../../../shared/market/listing.ts'
import type { Announcement } from '../../../shared/market/view.ts'
import { rateLimit } from '../../../shared/messages/rate-limit.ts'
import { visible } from '../../../shared/wording/text.ts'
import type { Market } from './market.ts'

const PAGE_SIZE = 30
const LABELS: Record<Category, string> = { seller: 'For sale', buyer: 'Wanted', auction: 'Auction' }

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 48rem; margin: 2rem auto; padding: 0 1rem }
form, header { display: flex; flex-wrap: wrap; gap: .5rem; align-items: baseline }
input, select, button { font: inherit; padding: .4rem .7rem }
input, h2 { flex: 1; min-width: 10rem }
article { border: 1px solid #8885; border-radius: .6rem; margin: 1rem 0; padding: .8rem 1rem; overflow: hidden; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; margin: 0 }
article p { margin: .4rem 0; white-space: pre-line }
small { opacity: .75 }
`
const POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`

const admit = rateLimit('views of the board', 20, 100, () => performance.now())
const shown = (text: string): string => escapeUTF8(text.split(/\r?\n/).map(visible).join('\n'))

function article(listing: Announcement): string {
  const { announcementId, category, title, description, tags, minPrice, maxPrice, symbol, chain } = listing
  const price = minPrice === maxPrice ? minPrice : `${minPrice} to ${maxPrice}`
  const ends = new Date(listing.expiresAt).toISOString().slice(0, 16).replace('T', ' ')
  const kind = `${LABELS[category]}${listing.prepaid ? ', prepaid' : ''}`
  const facts = [kind, `on ${chain}`, `until ${ends} UTC`, ...tags.map((tag) => `#${tag}`)]
  return `<article><header><h2>${shown(title)}</h2><strong>${shown(`${price} ${symbol}`)}</strong></header>
<p>${shown(description)}</p><small>${shown(facts.join(' · '))}<br><code>${announcementId}</code></small></article>`
}

async function content(market: Market, params: URLSearchParams): Promise<string> {
  const search = params.get('search')?.slice(0, 200) ?? ''
  const category = v.parse(v.fallback(v.optional(Category), undefined), params.get('category'))
  const before = Number(/^\d{1,15}$/.exec(params.get('before') ?? '')?.[0]) || undefined
  const { announcements, next } = await market.board({ search, category, before, limit: PAGE_SIZE })
  const options = Object.entries({ '': 'All kinds', ...LABELS }).map(
    ([value, label]) => `<option value="${value}"${value === category ? ' selected' : ''}>${label}</option>`,
  )
  const older = new URLSearchParams({ search, category: category ?? '', before: `${next}` })
  return `<p>Strangers wrote these listings, and nobody has checked them. There is no escrow.</p>
<form><input type="search" name="search" aria-label="Search" placeholder="Search titles and tags" value="${shown(search)}">
<select name="category" aria-label="Kind">${options.join('')}</select><button>Search</button></form>
${announcements.map(article).join('\n') || '<p>No listings.</p>'}
${next === undefined ? '' : `<p><a href="?${shown(`${older}`)}">Older listings</a></p>`}`
}

/** `market` is absent while the marketplace is off. */
export async function serveBoard(
  request: IncomingMessage,
  response: ServerResponse,
  market?: () => Promise<Market>,
): Promise<void> {
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    throw new PurserError('method_not_allowed', 'The board is read-only.', 'Use GET.')
  }
  admit()
  const params = new URLSearchParams(request.url?.split('?')[1])
  const main = market ? await content(await market(), params) : '<p>The marketplace is off.</p>'
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': POLICY,
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  })
  response.end(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Purser board</title><style>${STYLE}</style><main><h1>Purser board</h1>\n${main}</main></html>`)
}
