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
      const wanted = nameKey(search)
      const found = (host.sealed()?.policy.lists[TRUSTED] ?? []).filter(({ name = '', address }) =>
        nameKey(`${name} ${address}`).includes(wanted),
      )
      return { contacts: found.slice(0, limit), total: found.length }
    },
  }),
]
