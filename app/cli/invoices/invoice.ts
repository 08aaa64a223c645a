import { writeFileSync } from 'node:fs'
import type { Command } from 'commander'
import { renderANSI } from 'uqr'
import { PurserError } from '../../../shared/errors.ts'
import { Invoices } from '../../../shared/invoices/api.ts'
import { describeStatus, Invoice, paymentUri, restOf } from '../../../shared/invoices/invoice.ts'
import { findAsset, findChain } from '../../../shared/money/assets.ts'
import { qrSvg } from '../../../shared/qr.ts'
import { ifRunning } from '../../daemon/client.ts'
import { act } from '../../owner/actions.ts'
import { proveAddresses } from '../../owner/addresses.ts'
import type { OwnerKeys } from '../../owner/keys.ts'
import { asOwner } from '../../owner/session.ts'
import { asAgent } from '../as-agent.ts'
import { type Define, examples, exitCodeOf, globalsOf, homeOf, wholeNumber } from '../command.ts'
import { bold, fields, green, report, table, timeOf, yellow } from '../output.ts'
import { keysToProve, proofLines, verifyOption } from '../proof.ts'
import { withAgentOptions } from '../remote.ts'
import { secretsOf } from '../secrets.ts'

const NOT_PROVED =
  'Not proved: an agent could have put a false address here. Before you send this out, run `purser invoice show` with --verify.'

type Shown = Invoice & { verified: boolean; contradicted?: boolean }

/** The invoice with the address that the owner's keys give, and a URI that is made here from it. */
async function proved(command: Command, invoice: Invoice, keys?: OwnerKeys): Promise<Shown> {
  if (!keys || invoice.toPay === undefined) return { ...invoice, verified: false }
  const home = homeOf(command)
  const [{ addresses }, sealed] = await Promise.all([
    proveAddresses(home, keys),
    ifRunning(home, ({ wallet }) => wallet('sealed', {})),
  ])
  const chain = findChain(sealed?.sealed?.settings.chains ?? [], invoice.chain)
  const address = addresses.find((each) => each.chain === chain.name)?.address
  if (!address)
    throw new PurserError(
      'unknown_chain',
      `Your keys give no address on ${chain.name}.`,
      'Do not send it out.',
    )
  const uri = paymentUri(chain, findAsset(chain, invoice.symbol), { ...invoice, address }, restOf(invoice))
  return { ...invoice, address, uri, verified: true, contradicted: address !== invoice.address }
}

function show(command: Command, invoice: Shown): void {
  const { reference, amount, symbol, chain, address, toPay, uri, payments, verified } = invoice
  const { contradicted = false } = invoice
  const { qr }: { qr?: string } = command.opts()
  if (qr && uri) writeFileSync(qr, qrSvg(uri))
  report(command, invoice, [
    bold(`Invoice ${reference}: ${amount} ${symbol} on ${chain}`),
    ...fields([
      ['Status', describeStatus(invoice)],
      ['For', invoice.memo],
      ['Payer', invoice.fromName ?? invoice.from],
      ['Due', invoice.due],
      ...payments.map((payment): [string, string] => [
        'Received',
        `${payment.amount} ${symbol} at ${timeOf(payment.at)}${payment.from ? ` from ${payment.from}` : ''}`,
      ]),
      ['Pay exactly', toPay && bold(`${toPay} ${symbol}`)],
      ['To', toPay && address],
      ['URI', uri],
    ]),
    ...(toPay ? ['', ...(verified ? proofLines(contradicted) : [yellow(NOT_PROVED)])] : []),
  ])
  if (contradicted) process.exitCode = exitCodeOf({ code: 'verification_failed' })
  // The code sets its own black and white, so that it scans on any theme.
  if (
    verified &&
    uri &&
    !qr &&
    !globalsOf(command).json &&
    process.stdout.isTTY &&
    process.stdout.hasColors()
  )
    process.stdout.write(`\n${renderANSI(uri, { border: 2 })}\n`)
}

async function create(amount: string, symbol: string, _options: object, command: Command): Promise<void> {
  const { chain, reference, from, memo, due } = command.opts()
  const args = { amount, symbol, chain, reference, from, memo, due }
  const keys = await keysToProve(command)
  const invoice = await asAgent(command, (tool) => tool('create_invoice', args, Invoice))
  show(command, await proved(command, invoice, keys))
}

async function showOne(reference: string, { wait }: { wait?: true }, command: Command): Promise<void> {
  const args = { reference, waitSeconds: wait && 45 }
  const keys = await keysToProve(command)
  const { invoices } = await asAgent(command, (tool) => tool('invoice_status', args, Invoices))
  for (const invoice of invoices) show(command, await proved(command, invoice, keys))
}

async function list({ unpaid, limit }: { unpaid?: true; limit: number }, command: Command): Promise<void> {
  const result = await asAgent(command, (tool) => tool('invoice_status', { unpaid, limit }, Invoices))
  const rows = result.invoices.map((invoice) => [
    invoice.reference,
    `${invoice.amount} ${invoice.symbol}`,
    invoice.chain,
    invoice.received,
    invoice.due ?? '',
    describeStatus(invoice),
  ])
  const header = ['REFERENCE', 'AMOUNT', 'CHAIN', 'RECEIVED', 'DUE', 'STATUS']
  report(command, result, rows.length > 0 ? table(rows, header) : ['No invoices.'])
}

async function cancel(reference: string, _options: object, command: Command): Promise<void> {
  await asOwner(homeOf(command), await secretsOf(command).owner(), (owner) =>
    act(owner, { type: 'cancel-invoice', reference }),
  )
  report(command, { cancelled: reference }, [green(`The invoice ${reference} is cancelled.`)])
}

const define: Define = (command) => {
  const qr = ['--qr <file>', 'save the QR code there, as SVG'] as const
  command.addHelpText(
    'after',
    examples(
      'invoice create 500 USDT --chain arbitrum --reference 2027-014 --due 2027-03-31',
      'invoice list --unpaid',
    ),
  )
  withAgentOptions(command.command('create <amount> <symbol>'))
    .description('make an invoice, with its payment URI and QR code')
    .requiredOption('--chain <chain>', 'where it is to be paid')
    .option('--reference <text>', 'its unique name (default: INV- and a number)')
    .option('--from <payer>', "the payer's address, or a name from your lists")
    .option('--memo <text>', 'what it is for')
    .option('--due <day>', 'the last day to pay, as YYYY-MM-DD in UTC')
    .option(...qr)
    .option(...verifyOption)
    .action(create)
  withAgentOptions(command.command('show <reference>'))
    .description('show an invoice and what was paid of it')
    .option('--wait', 'wait up to 45 seconds for it to be paid')
    .option(...qr)
    .option(...verifyOption)
    .action(showOne)
  withAgentOptions(command.command('list'))
    .description('list the invoices, newest first')
    .option('--unpaid', 'only those that are open or paid in part')
    .option('--limit <number>', 'how many', wholeNumber(1000), 50)
    .action(list)
  command.command('cancel <reference>').description('stop matching receipts to an invoice').action(cancel)
}
export default define
