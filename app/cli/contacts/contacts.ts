import type { Command } from 'commander'
import { PurserError } from '../../../shared/errors.ts'
import { compilePolicy, findContact } from '../../../shared/policy/compile.ts'
import { parseChains, readContacts } from '../../../shared/policy/contact-sheet.ts'
import { TRUSTED } from '../../../shared/policy/document.ts'
import { addContact, addContacts, removeContact } from '../../../shared/policy/edit.ts'
import { quote } from '../../../shared/wording/text.ts'
import { readText } from '../../home/home.ts'
import { amendPolicy, policyInForce } from '../amend.ts'
import { type Define, examples } from '../command.ts'
import { report, table } from '../output.ts'

async function list(_options: object, command: Command): Promise<void> {
  const contacts = (await policyInForce(command)).policy.lists[TRUSTED] ?? []
  const rows = contacts.map(({ name = '', address, chains }) => [name, address, chains?.join(', ') ?? 'all'])
  const none = ['There are no contacts. Add one with `purser contacts add NAME ADDRESS`.']
  report(command, { contacts }, rows.length > 0 ? table(rows, ['NAME', 'ADDRESS', 'CHAINS']) : none)
}

async function add(
  name: string,
  address: string,
  options: { chains?: string },
  command: Command,
): Promise<void> {
  const base = await policyInForce(command)
  const chains = parseChains(options.chains ?? '', base.settings.chains)
  report(
    command,
    ...(await amendPolicy(command, base, (text) => addContact(text, name, address, { chains }))),
  )
}

async function remove(given: string, _options: object, command: Command): Promise<void> {
  const base = await policyInForce(command)
  const contact = findContact(compilePolicy(base.policy), given)
  if (!contact)
    throw new PurserError('not_found', `There is no contact ${quote(given)}.`, 'See `purser contacts list`.')
  report(command, ...(await amendPolicy(command, base, (text) => removeContact(text, contact.address))))
}

async function importFile(file: string, { dryRun }: { dryRun?: true }, command: Command): Promise<void> {
  const sheet = readText(file)
  if (sheet === undefined)
    throw new PurserError('not_found', `There is no file ${quote(file, 300)}.`, 'Check its path.')
  const base = await policyInForce(command)
  const contacts = readContacts(sheet, base.settings.chains)
  const [result, lines] = await amendPolicy(command, base, (text) => addContacts(text, contacts), dryRun)
  report(command, { contacts, ...result }, lines)
}

const define: Define = (command) => {
  const risk = ['--accept-risk', 'seal a contact though it looks like a known address'] as const
  command.addHelpText(
    'after',
    examples('contacts add Exchange 0x… --chains arbitrum', 'contacts import contractors.csv'),
  )
  command.command('list', { isDefault: true }).description('list the trusted recipients').action(list)
  command
    .command('add <name> <address>')
    .description('vouch for a recipient')
    .option('--chains <chains>', 'only on these, such as arbitrum,base')
    .option(...risk)
    .action(add)
  command.command('remove <name>').description('stop vouching for a recipient').action(remove)
  command
    .command('import <file>')
    .description('vouch for the rows of a CSV file with the columns name, address and, if wanted, chains')
    .option('--dry-run', 'show what would change, and seal nothing')
    .option(...risk)
    .action(importFile)
}
export default define
