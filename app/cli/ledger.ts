import { pipeline } from 'node:stream/promises'
import { type Command, Option } from 'commander'
import { hasCode } from '../../shared/errors.ts'
import { caller } from '../../shared/messages/api.ts'
import { ledgerApi } from '../../shared/messages/gate-api.ts'
import type { LedgerEntry } from '../../shared/messages/ledger.ts'
import { oneLine } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import type { Period } from '../owner/books/books.ts'
import { exported } from '../owner/export.ts'
import { type Define, examples, exitCodeOf, globalsOf, homeOf, usage, wholeNumber } from './command.ts'
import { withDaemon } from './daemon.ts'
import { count, dim, green, jsonLine, red, report, table, timeOf } from './output.ts'
import { parseDay } from './safekeeping/day.ts'

const PAGE_SIZE = 1000
const MAX_LISTED = 100_000

interface Range {
  limit: number
  before?: number
  type?: string
  agent?: string
  search?: string
  since?: string
  until?: string
}

async function latest(
  { link }: DaemonCalls,
  { limit, before, search, since, until, ...filter }: Range,
): Promise<LedgerEntry[]> {
  const entries: LedgerEntry[] = []
  let next = before
  do {
    const query = {
      ...filter,
      text: search,
      // The list shows local times, so these are local days.
      since: since ? Date.parse(`${since}T00:00`) : undefined,
      until: until ? Date.parse(`${until}T24:00`) : undefined,
      before: next,
      limit: Math.min(PAGE_SIZE, limit - entries.length),
    }
    const page = await caller(ledgerApi, link.request)('gate/search', query)
    entries.push(...page.entries)
    next = page.next
  } while (next !== undefined && entries.length < limit)
  return entries
}

async function list(range: Range, command: Command): Promise<void> {
  const entries = await withDaemon(homeOf(command), (daemon) => latest(daemon, range))
  const rows = entries
    .toReversed()
    .map(({ number, at, id, type, summary }) => [
      dim(String(number)),
      timeOf(at),
      id === String(number) ? '' : id,
      type,
      oneLine(summary),
    ])
  report(
    command,
    { entries },
    rows.length > 0 ? table(rows, ['#', 'TIME', 'ID', 'TYPE', 'SUMMARY']) : ['No entries.'],
  )
}

async function verify(_options: object, command: Command): Promise<void> {
  const result = await withDaemon(homeOf(command), ({ call }) => call('purser/verify', {}))
  if (result.ok)
    return report(command, result, [
      green(`The ledger is intact: ${count(result.entries, 'entry', 'entries')}.`),
    ])
  const error = {
    code: 'verification_failed',
    message: `The ledger does not verify. ${result.problem}`,
    hint: 'Run `purser freeze`, and compare the balances with the chains before you rely on this home.',
  }
  report(command, { ...result, error }, [red(error.message), error.hint])
  process.exitCode = exitCodeOf(error)
}

interface Export extends Period {
  format?: 'csv' | 'jsonl' | 'koinly'
  money?: true
}

async function exportAll({ format, money, ...period }: Export, command: Command): Promise<void> {
  const koinly = format === 'koinly'
  if (!money && !koinly && (period.from || period.to))
    throw usage('--from and --to go with --money.', 'Add --money.')
  if (period.from && period.to && period.from > period.to) throw usage('--from is after --to.', 'Swap them.')
  const asJson = format ? format === 'jsonl' : globalsOf(command).json
  const wanted = { money, koinly, ...period, jsonLine: asJson ? jsonLine : undefined }
  await withDaemon(homeOf(command), (daemon) =>
    pipeline(exported(daemon, wanted), process.stdout, { end: false }),
  ).catch((error) => {
    if (!hasCode(error, 'EPIPE')) throw error
  })
}

const define: Define = (command) => {
  command
    .option('--limit <number>', 'how many of the latest entries', wholeNumber(MAX_LISTED), 20)
    .option('--before <number>', 'only entries older than this one', wholeNumber(Number.MAX_SAFE_INTEGER))
    .option('--type <type>', 'only this type, such as proposal or proposal.rejected')
    .option('--agent <name>', "only this agent's")
    .option('--search <words>', 'only entries with a word, address or hash that begins with each of these')
    .option('--since <day>', 'only from this day on, as YYYY-MM-DD', parseDay)
    .option('--until <day>', 'only up to the end of this day', parseDay)
    .addHelpText(
      'after',
      examples('ledger --limit 50', 'ledger verify', 'ledger export --format csv > ledger.csv'),
    )
    .action(list)
  command.command('verify').description('check every record against its signature').action(verify)
  command
    .command('export')
    .description('print the whole ledger, oldest first')
    .addOption(
      new Option('--format <format>', 'by default csv, or jsonl with --json').choices([
        'csv',
        'jsonl',
        'koinly',
      ]),
    )
    .option('--money', 'the books: each movement of money, between opening and closing balances')
    .option('--from <day>', 'the first day, as YYYY-MM-DD in UTC', parseDay)
    .option('--to <day>', 'the last day', parseDay)
    .action(exportAll)
}
export default define
