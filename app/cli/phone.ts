import type { Command } from 'commander'
import { renderANSI } from 'uqr'
import { PurserError } from '../../shared/errors.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import { DEFAULT_PHONE_LIMIT, type PhoneRequest } from '../../shared/phone/api.ts'
import { describePhoneState } from '../../shared/wording/phones.ts'
import { quote } from '../../shared/wording/text.ts'
import { act } from '../owner/actions.ts'
import { checkPhoneRequest, type Enrolment, enrolPhone } from '../owner/phones.ts'
import { asOwner } from '../owner/session.ts'
import { type Define, examples, globalsOf, homeOf } from './command.ts'
import { withDaemon } from './daemon.ts'
import { fields, green, jsonLine, type Line, remark, report, table, timeOf, yellow } from './output.ts'
import { confirm, isInteractive } from './prompt.ts'
import { secretsOf } from './secrets.ts'

type Options = Pick<PhoneRequest, 'server' | 'name' | 'upTo'>

const instructions = ({ subscription, link }: Enrolment): Line[] =>
  subscription
    ? [
        'In the ntfy app, subscribe to this topic. Keep it secret: whoever knows it can answer for you.',
        ...fields([
          ['Server', subscription.server],
          ['Topic', subscription.topic],
        ]),
      ]
    : ['Open this link on the phone, and press Start:', link]

function show(command: Command, enrolment: Enrolment): void {
  if (globalsOf(command).json && !isInteractive(command))
    process.stderr.write(jsonLine({ link: enrolment.link }))
  else remark(instructions(enrolment))
  if (process.stderr.isTTY && process.stderr.hasColors())
    process.stderr.write(`\n${renderANSI(enrolment.link, { border: 2 })}\n\n`)
}

async function add(transport: PhoneRequest['transport'], options: Options, command: Command): Promise<void> {
  const home = homeOf(command)
  const request = checkPhoneRequest(home, { transport, ...options })
  const secrets = secretsOf(command, transport === 'telegram' ? 2 : 1)
  const keys = await secrets.owner()
  const token = transport === 'telegram' ? await secrets.token('the bot token from BotFather') : undefined
  const enrolment = await enrolPhone(home, keys, { ...request, token })
  const shownFirst = transport === 'telegram' || isInteractive(command)
  if (shownFirst) show(command, enrolment)
  const { name } = await enrolment.joined
  const warning = yellow(enrolment.warning)
  if (isInteractive(command)) remark([warning])
  await confirm(
    command,
    name ? `${quote(name)} opened the link. Is that you?` : 'Is the test message on the phone?',
  )
  const phone = await enrolment.accept()
  report(command, { ...phone, ...enrolment.subscription }, [
    green(`Added ${quote(phone.name)} as ${phone.id}. It gets cards while the wallet is unlocked.`),
    ...(shownFirst ? [] : instructions(enrolment)),
    ...(isInteractive(command) ? [] : [warning]),
  ])
}

async function list(_options: object, command: Command): Promise<void> {
  const { phones = [], locked } = await withDaemon(homeOf(command), ({ wallet }) => wallet('state', {}))
  const rows = phones.map((phone) => [
    phone.id,
    phone.name,
    phone.relay,
    formatDollars(phone.upTo),
    timeOf(phone.addedAt),
    describePhoneState(phone, locked),
  ])
  const none = ['There is no phone. `purser phone add ntfy` adds one.']
  report(
    command,
    { phones },
    rows.length > 0 ? table(rows, ['ID', 'NAME', 'RELAY', 'UP TO', 'ADDED', 'STATE']) : none,
  )
}

async function find(command: Command, given: string): Promise<{ id: string; name: string; locked: boolean }> {
  const { phones = [], locked } = await withDaemon(homeOf(command), ({ wallet }) => wallet('state', {}))
  const phone = phones.find(({ id }) => id === given.trim().toLowerCase())
  if (phone) return { ...phone, locked }
  throw new PurserError('not_found', `There is no phone ${quote(given)}.`, 'See `purser phone list`.')
}

async function limit(given: string, upTo: string, _options: object, command: Command): Promise<void> {
  parseAmount(upTo)
  const { id, name } = await find(command, given)
  const keys = await secretsOf(command).owner()
  const { phone } = await asOwner(homeOf(command), keys, (owner) =>
    act(owner, { type: 'limit-phone', id, upTo }),
  )
  report(command, phone, [green(`${quote(name)} may approve up to ${formatDollars(upTo)} a request.`)])
}

/** Only an open wallet can write its journal, so a locked one takes the passphrase. */
async function remove(given: string, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const { id, name, locked } = await find(command, given)
  await (locked
    ? asOwner(home, await secretsOf(command).owner(), ({ daemon }) => daemon.wallet('phone/remove', { id }))
    : withDaemon(home, ({ wallet }) => wallet('phone/remove', { id })))
  report(command, { removed: id }, [green(`${quote(name)} is removed, and its buttons no longer work.`)])
}

const define: Define = (command) => {
  command.addHelpText(
    'after',
    examples('phone add ntfy --up-to 100', 'phone add telegram', 'phone remove ID'),
  )
  const adding = command.command('add').description('get cards on a phone, and answer them there')
  const transports = [
    ['ntfy', 'through the ntfy app', 'an ntfy server other than ntfy.sh'],
    [
      'telegram',
      'through a bot of your own; a script gives its token on line 2',
      'a Bot API server of your own',
    ],
  ] as const
  for (const [transport, description, server] of transports) {
    adding
      .command(transport)
      .description(description)
      .option('--server <url>', server)
      .option('--name <name>', 'what the ledger calls the phone')
      .option('--up-to <dollars>', 'the most that it can approve in one request', DEFAULT_PHONE_LIMIT)
      .action((options: Options, action: Command) => add(transport, options, action))
  }
  command.command('list').description('list the phones').action(list)
  command
    .command('limit <id> <dollars>')
    .description('change the most that a phone can approve')
    .action(limit)
  command.command('remove <id>').description("end a phone's cards and buttons at once").action(remove)
}
export default define
