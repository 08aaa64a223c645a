// Contacts from a spreadsheet.
import { messageOf, PurserError } from '../errors.ts'
import type { Chain } from '../money/assets.ts'
import { parse } from '../schema.ts'
import { readSheet, sheetError } from '../spreadsheet.ts'
import { quote } from '../wording/text.ts'
import { nameKey } from './compile.ts'
import { Contact } from './document.ts'
import { recipientOf } from './recipient.ts'
import { canonicalAddress, symbolsByChain, whyBadName } from './references.ts'
import { unknownWord } from './suggest.ts'

const COLUMNS = {
  name: ['name', 'contact', 'full name', 'payee', 'label'],
  // Beside a "wallet", an "address" is a postal one.
  address: ['wallet address', 'wallet', 'address', 'iban'],
  chains: ['chains', 'chain', 'networks', 'network'],
}

/** Reads a list of chains such as "Ethereum, base". An empty one is undefined, which stands for every chain. */
export function parseChains(text: string, chains: readonly Chain[]): string[] | undefined {
  const known = [...symbolsByChain(chains).keys()]
  const names = [...new Set(text.toLowerCase().match(/[^\s,;|/]+/g))]
  const unknown = names.find((name) => !known.includes(name))
  if (unknown === undefined) return names.length > 0 ? names : undefined
  throw new PurserError('unknown_chain', unknownWord(unknown, 'chain', known), 'Name none for every chain.')
}

function contactOf(cells: Record<keyof typeof COLUMNS, string>, chains: readonly Chain[]): Contact {
  if (cells.name.includes('\ufffd')) throw new Error('The name is garbled, since the file is not in UTF-8.')
  if (cells.address === '') throw new Error('It has no address.')
  const address = canonicalAddress(cells.address)
  if (recipientOf(address).kind === 'other' && !/^[^\s@]+@[^\s@]+\.\w+$/.test(address))
    throw new Error(`${quote(address)} is not a crypto address, a bank account or an email address.`)
  const name = cells.name.replace(/\s+/g, ' ') || undefined
  return parse(Contact, { name, address, chains: parseChains(cells.chains, chains) })
}

/** All of a CSV file's contacts, or an error that names the first bad row. Rows for one contact are joined. */
export function readContacts(text: string, chains: readonly Chain[]): Contact[] {
  const contacts = new Map<string, Contact>()
  const holders = new Map<string, string>()

  function add(contact: Contact): void {
    const { key } = recipientOf(contact.address)
    const { name = '' } = contact
    const why = name && whyBadName(name, key, holders.get(nameKey(name)))
    if (why) throw new Error(why)
    holders.set(nameKey(name), key)
    const earlier = contacts.get(key) ?? contact
    if (nameKey(earlier.name ?? '') !== nameKey(name))
      throw new Error(`An earlier row has the same address, for ${quote(earlier.name ?? '')}.`)
    if (!earlier.chains !== !contact.chains)
      throw new Error('An earlier row has the same address, and only one of the two names chains.')
    contacts.set(key, {
      ...earlier,
      chains: contact.chains && [...new Set([earlier, contact].flatMap((each) => each.chains ?? []))],
    })
  }

  for (const { number, cells } of readSheet(text, COLUMNS, ['name', 'address']).rows) {
    try {
      add(contactOf(cells, chains))
    } catch (error) {
      throw sheetError(`Row ${number}: ${messageOf(error)}`)
    }
  }
  if (contacts.size === 0) throw sheetError('The file has no contacts under its header.')
  return [...contacts.values()]
}
