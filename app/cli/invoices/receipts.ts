import type { Command } from 'commander'
import { PurserError } from '../../../shared/errors.ts'
import type { OwnerAction } from '../../../shared/messages/owner-action.ts'
import { OWN_FUNDS } from '../../../shared/money/books.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { DaemonCalls } from '../../daemon/client.ts'
import { act } from '../../owner/actions.ts'
import { asOwner } from '../../owner/session.ts'
import { type Define, examples, homeOf, wholeNumber } from '../command.ts'
import { withWallet } from '../daemon.ts'
import { dim, green, report, table, timeOf } from '../output.ts'
import { secretsOf } from '../secrets.ts'

async function list({ limit }: { limit: number }, command: Command): Promise<void> {
  const page = await withWallet(homeOf(command), ({ wallet }) => wallet('invoices/receipts', { limit }))
  const receipts = page.receipts.map((receipt) => ({ id: `r_${receipt.seq}`, ...receipt }))
  const rows = receipts.map(({ id, arrivedAt, amount, symbol, chain, from, invoice, label, reversed }) => [
    id,
    arrivedAt === undefined ? '' : timeOf(arrivedAt),
    `${amount} ${symbol}`,
    chain,
    from ?? '',
    reversed ? 'undone by a reorg' : [invoice, label].filter(Boolean).join(', ') || dim('unmatched'),
  ])
  const header = ['ID', 'TIME', 'AMOUNT', 'CHAIN', 'FROM', 'INVOICE OR LABEL']
  report(command, { receipts }, rows.length > 0 ? table(rows, header) : ['No receipts.'])
}

/** A receipt is named by its id, or by its number in the ledger and the books. */
async function seqOf({ call }: DaemonCalls, given: string): Promise<number> {
  const [, prefix, digits] = /^(r_)?([1-9]\d{0,11})$/i.exec(given.trim()) ?? []
  if (prefix) return Number(digits)
  const [entry] = digits
    ? (await call('purser/ledger', { limit: 1, before: Number(digits) + 1 })).entries
    : []
  if (entry?.number === Number(digits) && entry.type === 'transfer.received') return entry.seq
  throw new PurserError('not_found', `There is no receipt ${quote(given)}.`, 'See `purser receipts`.')
}

async function change(
  command: Command,
  given: string,
  actionOn: (seq: number) => OwnerAction,
  done: string,
): Promise<void> {
  const action = await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
    const signed = actionOn(await seqOf(owner.daemon, given))
    await act(owner, signed)
    return signed
  })
  report(command, action, [green(done)])
}

const define: Define = (command) => {
  command
    .option('--limit <number>', 'how many of the latest', wholeNumber(1000), 20)
    .addHelpText(
      'after',
      examples('receipts', 'receipts match r_41 2027-014', `receipts label r_42 "${OWN_FUNDS}"`),
    )
    .action(list)
  command
    .command('match <receipt> [reference]')
    .description('count a receipt for an invoice, or without one for none')
    .action((given: string, reference: string | undefined, _options: object, self: Command) =>
      change(
        self,
        given,
        (receipt) => ({ type: 'match-receipt', receipt, reference: reference ?? null }),
        `The receipt counts for ${reference === undefined ? 'no invoice' : `the invoice ${reference}`}.`,
      ),
    )
  command
    .command('label <receipt> [label]')
    .description(`say in the books what a receipt is; "${OWN_FUNDS}" makes it no income`)
    .action((given: string, label: string | undefined, _options: object, self: Command) =>
      change(
        self,
        given,
        (receipt) => ({ type: 'label-receipt', receipt, label: label ?? null }),
        label === undefined ? 'The receipt has no label.' : `The receipt is labelled ${quote(label)}.`,
      ),
    )
}
export default define
