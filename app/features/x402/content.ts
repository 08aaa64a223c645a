// An answer as an agent gets it: in pages of text or base64, or as an image.
import { MIMEType } from 'node:util'
import { type Fetched, MAX_PAGE_SIZE } from '../../../shared/x402/fetched.ts'
import type { Call } from '../../tools/tool.ts'
import type { Outcome } from './outcome.ts'

const BINARY = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(octet-stream|pdf|zip|gzip))/i
/** What models take: these types, in up to 5 MB of base64. */
const IMAGE = /^image\/(png|jpeg|gif|webp)(?=\s*(;|$))/i
const MAX_IMAGE_BYTES = 3_750_000
/** What fits in a model's context beside its work. */
const MODEL_PAGE_SIZE = 48_000
/** A value that a page break cuts is recorded whole with the later page. */
const OVERLAP = 500

export interface PageWanted {
  offset?: number
  pageSize?: number
}

export interface Page {
  fetched: Fetched
  /** All of the seller's words that it shows. */
  read: string
  image?: Parameters<NonNullable<Call['attach']>>[0]
}

function textOf({ headers, body, cut }: Outcome): string | undefined {
  const contentType = headers['content-type'] || 'text/plain'
  if (BINARY.test(contentType)) return undefined
  try {
    const charset = new MIMEType(contentType).params.get('charset') ?? 'utf-8'
    const text = new TextDecoder(charset, { fatal: true }).decode(body, { stream: cut })
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

const decoded = new WeakMap<Outcome, string | Buffer>()

/** JSON stays text, so that no number loses a digit. */
function contentOf(outcome: Outcome): string | Buffer {
  const content = decoded.get(outcome) ?? textOf(outcome) ?? outcome.body
  decoded.set(outcome, content)
  return content
}

/** A page of text ends after a whole character. */
function endOf(content: string | Buffer, wanted: number): number {
  const splits = typeof content === 'string' && (content.codePointAt(wanted - 1) ?? 0) > 0xffff
  return Math.min(content.length, wanted + Number(splits))
}

function adviceOn({ pending, nextOffset, answerId }: Fetched, isImage: boolean): string | undefined {
  if (pending) return 'The answer is still coming. Repeat this call to wait for more: that pays nothing.'
  if (isImage) return 'The image is attached. For its bytes, call x402_read with a pageSize.'
  if (nextOffset === undefined) return undefined
  return `This is one page. For the next, call x402_read with answerId ${answerId} and offset ${nextOffset}.`
}

/** `forModel` is set for a call over MCP, which gets small pages and images unless it names a page size. */
export function pageOf(
  id: string,
  outcome: Outcome,
  { offset = 0, pageSize, pending, forModel }: PageWanted & { pending: boolean; forModel: boolean },
): Page {
  const { httpStatus, headers, body, paid, payment, note, cut } = outcome
  const contentType = headers['content-type']
  const mimeType = IMAGE.exec(contentType ?? '')?.[0].toLowerCase()
  const fitsModel =
    forModel && pageSize === undefined && !cut && body.length > 0 && body.length <= MAX_IMAGE_BYTES
  const image = mimeType && fitsModel ? { data: body.toString('base64'), mimeType } : undefined

  const content = contentOf(outcome)
  const isText = typeof content === 'string'
  const size = pageSize ?? (forModel ? MODEL_PAGE_SIZE : MAX_PAGE_SIZE)
  const end = image ? 0 : endOf(content, offset + size)
  const part = (from: number, encoding: 'utf8' | 'base64'): string =>
    isText ? content.slice(from, end) : content.toString(encoding, from, end)
  const hasMore = pending || (!image && end < content.length)
  const fetched: Fetched = {
    httpStatus,
    headers,
    body: part(offset, 'base64'),
    encoding: isText ? 'text' : 'base64',
    contentType,
    paid,
    payment,
    ...(pending ? { pending } : cut && { cut }),
    ...((hasMore || image || offset > 0) && { answerId: id, size: content.length }),
    ...(hasMore && { nextOffset: end }),
  }
  fetched.note = [note, adviceOn(fetched, image !== undefined)].filter(Boolean).join(' ') || undefined
  const read = [part(Math.max(0, offset - OVERLAP), 'utf8'), ...Object.entries(headers).flat(), note]
  return { fetched, image, read: outcome.kind === 'unsigned' ? '' : read.filter(Boolean).join('\n') }
}
