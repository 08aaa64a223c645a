import { MIMEType } from 'node:util'
import type { Answer } from './exchange.ts'

const BINARY = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(octet-stream|pdf|zip|gzip))/i

export interface Content {
  body: string
  encoding: 'text' | 'base64'
  contentType?: string
}

function textOf(bytes: Buffer, contentType: string): string | undefined {
  if (BINARY.test(contentType)) return undefined
  try {
    const charset = new MIMEType(contentType).params.get('charset') ?? 'utf-8'
    const text = new TextDecoder(charset, { fatal: true }).decode(bytes)
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

/** JSON stays text, so that no number loses a digit. What is not text arrives whole, in base64. */
export function contentOf({ headers, body }: Answer): Content {
  const contentType = headers['content-type']
  const text = textOf(body, contentType || 'text/plain')
  if (text !== undefined) return { body: text, encoding: 'text', contentType }
  return { body: body.toString('base64'), encoding: 'base64', contentType }
}
