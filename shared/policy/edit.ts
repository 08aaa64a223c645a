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
    value === undefined ? [] : [[key, Array.isArray(value) ? value : String(value)]],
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

/** The names on all lists, by their addresses' keys, and the other way round. */
function namesIn(document: Document): { names: Map<string, string>; holders: Map<string, string> } {
  const { items } = childOf(rootOf(document), 'lists', new YAMLMap(), isMap)
  const named = items
    .flatMap(({ value }) => (isSeq(value) ? value.items : []))
    .map((item) => [keyOf(item), field(item, 'name')] as const)
    .filter(([, name]) => name !== '')
  return { names: new Map(named), holders: new Map(named.map(([key, name]) => [nameKey(name), key])) }
}

function checkName(name: string, key: string, { names, holders }: ReturnType<typeof namesIn>): void {
  const holder = holders.get(nameKey(name))
  const why = whyBadName(name, key, holder)
  if (why) throw new PurserError('invalid_name', why, 'Choose another name.')
  const listed = names.get(key)
  if (listed === undefined || holder !== undefined) return
  throw new PurserError(
    'invalid_name',
    `The address of ${quote(name)} is already listed as ${quote(listed)}, and rules and agents may use that name.`,
    'Use that name, or rename the contact in the policy itself.',
  )
}

interface Adding {
  list?: string
  /** A listed contact keeps its chains, and gains those given. Otherwise those given replace its own. */
  widens?: boolean
}

/** Vouches for recipients, or with `list` adds them to another list. It never renames a contact. */
export function addContacts(
  text: string,
  given: readonly Contact[],
  { list = TRUSTED, widens }: Adding = {},
): string {
  return edit(text, (document) => {
    const contacts = listIn(document, list)
    const known = namesIn(document)
    const places = new Map(contacts.items.map((item, at) => [keyOf(item), at]))
    for (const { name, address, chains } of given) {
      const key = recipientKey(address)
      if (name !== undefined) checkName(name, key, known)
      const at = places.get(key) ?? contacts.items.length
      const item = contacts.items[at]
      const old = item
        ? parse(Contact, isMap(item) ? item.toJS(document) : { address }, 'invalid_policy')
        : undefined
      const widened = old?.chains && [...new Set([...old.chains, ...(chains ?? [])])]
      const contact = {
        name: old?.name ?? name,
        address,
        chains: old && widens ? widened : (chains ?? old?.chains),
      }
      places.set(key, at)
      if (!old || old.name !== contact.name || `${old.chains}` !== `${contact.chains}`)
        put(document, contacts, at, contact)
    }
  })
}

export function addContact(
  text: string,
  name: string | undefined,
  address: string,
  { chains, ...adding }: Adding & Pick<Contact, 'chains'> = {},
): string {
  const contact = parse(Contact, {
    name: name?.trim() || undefined,
    address: canonicalAddress(address),
    chains,
  })
  return addContacts(text, [contact], adding)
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
