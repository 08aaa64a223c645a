import { type Document, isCollection, isMap, isNode, isScalar, isSeq, YAMLMap, YAMLSeq } from 'yaml'
import { PurserError } from '../errors.ts'
import { parse } from '../schema.ts'
import { quote } from '../wording/text.ts'
import { nameKey } from './compile.ts'
import { Contact, Limit, TRUSTED } from './document.ts'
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

/** Vouches for a recipient, or with `list` adds it to another list. An address that is there is renamed. */
export function addContact(text: string, name: string | undefined, address: string, list = TRUSTED): string {
  const contact = parse(Contact, { name: name?.trim() || undefined, address: canonicalAddress(address) })
  const key = recipientKey(contact.address)
  return edit(text, (document) => {
    const contacts = listIn(document, list)
    const lists = childOf(rootOf(document), 'lists', new YAMLMap(), isMap)
    const everyone = lists.items.flatMap(({ value }) => (isSeq(value) ? value.items : []))
    if (contact.name !== undefined) {
      const wanted = nameKey(contact.name)
      const holder = everyone.find((item) => nameKey(field(item, 'name')) === wanted)
      const why = whyBadName(contact.name, key, holder === undefined ? undefined : keyOf(holder))
      if (why) throw new PurserError('invalid_name', why, 'Choose another name.')
    }
    const at = contacts.items.findIndex((item) => keyOf(item) === key)
    if (at < 0 || contact.name !== undefined)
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
