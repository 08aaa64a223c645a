import { type Fetched, MAX_PAGE_SIZE } from './fetched.ts'

/** A whole number of base64's groups of three bytes, so that pages can be joined as they are. */
const pageSize = MAX_PAGE_SIZE - (MAX_PAGE_SIZE % 3)

/** x402_fetch for a program: it waits for the answer's end, and joins its pages. */
export async function fetchWhole(
  call: (tool: 'x402_fetch' | 'x402_read', args: object) => Promise<Fetched>,
  args: object,
): Promise<Fetched> {
  let page = await call('x402_fetch', { ...args, pageSize })
  const { answerId } = page
  const read = (offset: number) => call('x402_read', { answerId, offset, pageSize })
  while (page.pending) page = await read(0)
  let { body } = page
  while (page.nextOffset !== undefined) {
    page = await read(page.nextOffset)
    body += page.body
  }
  return { ...page, body }
}
