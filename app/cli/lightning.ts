import { type Command, Option } from 'commander'
import { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { InvoiceOrder, LightningInvoice } from '../../shared/families/lightning/api.ts'
import { parse } from '../../shared/schema.ts'
import { PROVED } from '../../shared/wording/address.ts'
import { AFTER_TURNING_OFF, LIGHTNING_TERMS } from '../../shared/wording/networks.ts'
import { turnOffChain } from '../owner/chain-setting.ts'
import { connectLightning } from '../owner/lightning.ts'
import { asAgent } from './as-agent.ts'
import { type Define, examples, homeOf } from './command.ts'
import { green, report, timeOf, yellow } from './output.ts'
import { keysToProve } from './proof.ts'
import { secretsOf } from './secrets.ts'

const NOT_PROVED =
  'Not proved: this is what answers on the socket, where an agent could put its own invoice. Add --verify to prove it.'

async function connect(
  { bitcoinNetwork }: { bitcoinNetwork?: BitcoinNetwork },
  command: Command,
): Promise<void> {
  const secrets = secretsOf(command, 2)
  const keys = await secrets.owner()
  const text = await secrets.token('the connection string')
  const connected = await connectLightning(homeOf(command), keys, text, bitcoinNetwork)
  const { balance, problem } = connected
  report(command, connected, [
    green(`Lightning is on, on ${connected.network}.`),
    problem ? yellow(`${problem.message} ${problem.hint}`) : `The Lightning wallet has ${balance} BTC.`,
    LIGHTNING_TERMS,
  ])
}

async function disconnect(_options: object, command: Command): Promise<void> {
  await turnOffChain(homeOf(command), await secretsOf(command).owner(), 'lightning')
  report(command, { connected: false }, [green('Lightning is off.'), yellow(AFTER_TURNING_OFF.lightning)])
}

async function invoice(amount: string, { memo }: { memo?: string }, command: Command): Promise<void> {
  const keys = await keysToProve(command, 'invoice')
  const order = parse(InvoiceOrder, { amount, memo }, 'invalid_arguments')
  const made = keys
    ? await (await import('../owner/lightning-invoice.ts')).provedInvoice(homeOf(command), keys, order)
    : await asAgent(command, (tool) => tool('lightning_invoice', order, LightningInvoice))
  report(command, { ...made, verified: keys !== undefined }, [
    made.invoice,
    '',
    `It is for ${made.amount} BTC, until ${timeOf(made.expiresAt)}.`,
    keys ? green(PROVED) : yellow(NOT_PROVED),
  ])
}

const define: Define = (command) => {
  command.addHelpText('after', examples('lightning connect', 'lightning invoice 0.0001 --memo Coffee'))
  command
    .command('connect')
    .description('use your Lightning wallet by Nostr Wallet Connect; a script gives the string on line 2')
    .addOption(
      new Option('--bitcoin-network <network>', "the wallet's, if not that of Bitcoin here").choices(
        BitcoinNetwork.options,
      ),
    )
    .action(connect)
  command.command('disconnect').description('turn Lightning off').action(disconnect)
  command
    .command('invoice <amount>')
    .description('make an invoice for an amount in BTC')
    .option('--memo <text>', 'what it is for')
    .option('--verify', 'prove the invoice from your own keys, which needs the passphrase')
    .action(invoice)
}
export default define
