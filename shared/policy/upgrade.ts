// Offers today's rules for other servers to a policy that began from an earlier template.
import { type Document, isMap, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from 'yaml'
import { digestOf } from '../store/digest.ts'
import type { Policy } from './document.ts'
import { editRules } from './edit.ts'
import { RETIRED_RULES, TEMPLATES } from './templates.ts'

/** Each of these rules shows which template a policy began from. */
const LINEAGE = {
  'ask-risky-action': 'strict',
  'ask-untrusted-arguments': 'everyday',
  'ask-unknown-recipient': 'everyday',
} as const
/** Both templates have had these from the start, so a policy without them has had them taken out. */
const FIRST_RULES = [
  'ask-untrusted-recipient',
  'block-lookalike-recipient',
  'ask-risky-action',
  'ask-after-untrusted-content',
]

function rulesOf(text: string): YAMLMap[] {
  const rules = parseDocument(text, { schema: 'failsafe' }).get('rules')
  return isSeq(rules) ? rules.items.filter(isMap) : []
}

const idOf = (rule: unknown): string => (isMap(rule) ? String(rule.get('id')) : '')
const meaningOf = (rule: unknown, document: Document): string =>
  digestOf(isMap(rule) ? rule.toJS(document) : null)

/** The template whose newer rules a policy lacks. One that has any of them is as its owner wants it. */
export function outdatedTemplateOf({ rules }: Policy): keyof typeof TEMPLATES | undefined {
  const ids = new Set(rules.map(({ id }) => id))
  if (ids.has('ask-secret') || ids.has('ask-protected-file') || ids.has('ask-link-from-content'))
    return undefined
  return Object.entries(LINEAGE).find(([id]) => ids.has(id))?.[1]
}

/** Takes out the retired rules that the owner has not edited, and adds the template's new ones. */
export function withCurrentRules(text: string, template: keyof typeof TEMPLATES): string {
  return editRules(text, (rules: YAMLSeq, document) => {
    const retired = template === 'everyday' ? rulesOf(`rules:\n${RETIRED_RULES}`) : []
    const meanings = new Set(retired.map((rule) => meaningOf(rule, document)))
    rules.items = rules.items.filter((rule) => !meanings.has(meaningOf(rule, document)))
    const kept = new Set([...rules.items.map(idOf), ...FIRST_RULES])
    rules.items.push(...rulesOf(TEMPLATES[template]).filter((rule) => !kept.has(idOf(rule))))
  })
}
