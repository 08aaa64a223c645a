import * as v from 'valibot'
import { nameKey } from '../../shared/policy/compile.ts'
import { TRUSTED } from '../../shared/policy/document.ts'
import { text } from '../../shared/schema.ts'
import type { Host } from '../daemon/feature.ts'
import { limit } from './arguments.ts'
import { defineTool, described, type Tool } from './tool.ts'

const Listed = v.object({
  name: v.optional(v.string()),
  address: v.string(),
  chains: v.optional(v.array(v.string())),
})
type Listed = v.InferOutput<typeof Listed>

/** The text in which each contact of a sealed list is searched. */
const searchTexts = new WeakMap<Listed[], string[]>()

function matching(contacts: Listed[], wanted: string): Listed[] {
  if (!wanted) return contacts
  const texts =
    searchTexts.get(contacts) ?? contacts.map(({ name = '', address }) => nameKey(`${name} ${address}`))
  searchTexts.set(contacts, texts)
  return contacts.filter((_, at) => texts[at]?.includes(wanted))
}

export const contactTools = (host: Host): Tool[] => [
  defineTool({
    name: 'list_contacts',
    title: 'Contacts',
    description: 'Whom the owner trusts. Pay them by name. One with `chains` is trusted only there.',
    effect: 'read',
    input: v.object({
      search: v.optional(described(text(200), 'Part of a name or address.')),
      limit: limit(100),
    }),
    output: v.object({ contacts: v.array(Listed), total: v.number() }),
    run({ search = '', limit }) {
      const found = matching(host.sealed()?.policy.lists[TRUSTED] ?? [], nameKey(search))
      return { contacts: found.slice(0, limit), total: found.length }
    },
  }),
]
