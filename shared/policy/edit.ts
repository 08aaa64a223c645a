import { type Document, isCollection, isMap, isNode, isScalar, isSeq, YAMLMap, YAMLSeq } from 'yaml'
import { PurserError } from '../errors.ts'
import { parse } from '../schema.ts'
import { quote } from '../wording/text.ts'
import { nameKey } from './compile.ts'
import { Contact, Limit, type Rule, TRUSTED } from './document.ts'
import { recipientKey } from './recipient.ts'
import { canonicalAddress, whyBadName } from './references.ts'
import { readSource } from './source.ts'

const refuse = (message: string): PurserError =>
  new PurserError('invalid_policy', message, 'Edit policy.yaml itself, then run `purser policy check`.')

/** Changes the document and writes it back with its comments and its line endings. */
function edit(text: string, change: (document: Document) => void): string {
  const { document, problems } = readSource(text)
  const [problem] = problems
  if (problem) throw refuse(`The policy has an error on line ${problem.line}: ${problem.message}`)
  change(document)
  const edited = document.toString({ lineWidth: 0 })
  return text.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited
}

function childOf<Child extends YAMLMap | YAMLSeq>(
  parent: YAMLMap,
  key: string,
  empty: Child,
  fits: (node: unknown) => node is Child,
): Child {
  const node: unknown = parent.get(key, true)
  if (fits(node)) {
    if (node.items.length === 0) node.flow = false
    return node
  }
  const blank = isCollection(node)
    ? node.items.length === 0
    : isScalar(node) && /^(|~|null)$/.test(String(node.value))
  if (node && !blank)
    throw refuse(`${quote(key)} is not written out as a plain list, so it cannot be edited here.`)
  if (isNode(node))
    empty.commentBefore = [node.commentBefore, node.comment].filter(Boolean).join('\n') || undefined
  parent.set(key, empty)
  return empty
}

function rootOf(document: Document): YAMLMap {
  if (isMap(document.contents)) return document.contents
  throw refuse('The policy has no "limits" or "lists" to edit.')
}

const limitsIn = (document: Document): YAMLSeq => childOf(rootOf(document), 'limits', new YAMLSeq(), isSeq)
const listIn = (document: Document, list: string): YAMLSeq =>
  childOf(childOf(rootOf(document), 'lists', new YAMLMap(), isMap), list, new YAMLSeq(), isSeq)

/** Puts a one-line item at `at`, under the comments of the one that it replaces. */
function put(document: Document, list: YAMLSeq, at: number, fields: object): void {
  const entries = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, String(value)]],
  )
  const node = document.createNode(Object.fromEntries(entries), { flow: true })
  const old = list.items[at]
  if (isNode(old))
    Object.assign(node, {
      comment: old.comment,
      commentBefore: old.commentBefore,
      spaceBefore: old.spaceBefore,
    })
  list.items[at] = node
}

/** Comments above an item may head a whole group, so they stay. */
function remove(list: YAMLSeq, at: number): void {
  const [removed] = list.items.splice(at, 1)
  if (!isNode(removed) || !removed.commentBefore) return
  const next = list.items[at]
  const join = (later?: string | null): string => [removed.commentBefore, later].filter(Boolean).join('\n')
  if (isNode(next)) next.commentBefore = join(next.commentBefore)
  else list.comment = join(list.comment)
}

const field = (item: unknown, key: string): string => (isMap(item) ? String(item.get(key) ?? '') : '')
const keyOf = (item: unknown): string =>
  recipientKey(isScalar(item) ? String(item.value) : field(item, 'address'))

function checkName(name: string, key: string, everyone: unknown[]): void {
  const hasName = (item: unknown): boolean => nameKey(field(item, 'name')) === nameKey(name)
  const holder = everyone.find(hasName)
  const why = whyBadName(name, key, holder === undefined ? undefined : keyOf(holder))
  if (why) throw new PurserError('invalid_name', why, 'Choose another name.')
  const named = everyone.find((item) => field(item, 'name') !== '' && keyOf(item) === key)
  if (!named || holder) return
  throw new PurserError(
    'invalid_name',
    `This address is already listed as ${quote(field(named, 'name'))}, and rules and agents may use that name.`,
    'Use that name, or rename the contact in the policy itself.',
  )
}

/** Vouches for a recipient, or with `list` adds it to another list. It never renames a contact. */
export function addContact(text: string, name: string | undefined, address: string, list = TRUSTED): string {
  const contact = parse(Contact, { name: name?.trim() || undefined, address: canonicalAddress(address) })
  const key = recipientKey(contact.address)
  return edit(text, (document) => {
    const contacts = listIn(document, list)
    const lists = childOf(rootOf(document), 'lists', new YAMLMap(), isMap)
    const everyone = lists.items.flatMap(({ value }) => (isSeq(value) ? value.items : []))
    if (contact.name !== undefined) checkName(contact.name, key, everyone)
    const at = contacts.items.findIndex((item) => keyOf(item) === key)
    if (at < 0 || (contact.name !== undefined && field(contacts.items[at], 'name') === ''))
      put(document, contacts, at < 0 ? contacts.items.length : at, contact)
  })
}

export function removeContact(text: string, address: string, list = TRUSTED): string {
  const key = recipientKey(address)
  return edit(text, (document) => {
    const contacts = listIn(document, list)
    for (let at = contacts.items.length - 1; at >= 0; at--) {
      if (keyOf(contacts.items[at]) === key) remove(contacts, at)
    }
  })
}

function refuseMissing(limits: YAMLSeq, at: number): void {
  if (limits.items[at] === undefined) throw refuse(`The policy has no limit number ${at + 1}.`)
}

/** Replaces the limit at this position in `Policy.limits`, or without one adds a limit. */
export function setLimit(text: string, limit: unknown, at?: number): string {
  const checked = parse(Limit, limit, 'invalid_policy')
  return edit(text, (document) => {
    const limits = limitsIn(document)
    if (at !== undefined) refuseMissing(limits, at)
    put(document, limits, at ?? limits.items.length, checked)
  })
}

export function removeLimit(text: string, at: number): string {
  return edit(text, (document) => {
    const limits = limitsIn(document)
    refuseMissing(limits, at)
    remove(limits, at)
  })
}

export const editRules = (text: string, change: (rules: YAMLSeq, document: Document) => void): string =>
  edit(text, (document) => change(childOf(rootOf(document), 'rules', new YAMLSeq(), isSeq), document))

/** Adds a rule on one line, unless one has its id. */
export function addRule(text: string, rule: Rule): string {
  return editRules(text, (rules, document) => {
    if (!rules.items.some((item) => field(item, 'id') === rule.id))
      rules.items.push(document.createNode(rule, { flow: true }))
  })
}
