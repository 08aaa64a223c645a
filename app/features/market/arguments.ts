import * as v from 'valibot'
import { described } from '../../tools/tool.ts'

const hexText = (digits: number, message: string) =>
  v.pipe(v.string(), v.trim(), v.toLowerCase(), v.regex(new RegExp(`^[0-9a-f]{${digits}}$`), message))

export const announcementId = hexText(32, 'Expected the 32 hexadecimal digits of a listing')

export const bidder = (fallback: string) =>
  v.optional(described(hexText(64, 'Expected 64 hexadecimal digits'), `By default ${fallback}.`))
