import { type Command, Option } from 'commander'
import { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { connectRgb, disconnectRgb, nameRgbAsset } from '../owner/rgb.ts'
import { type Define, examples, homeOf, usage } from './command.ts'
import { green, report, table } from './output.ts'
import { secretsOf } from './secrets.ts'

async function connect(
  url: string,
  options: { bitcoinNetwork?: BitcoinNetwork; token: boolean },
  command: Command,
): Promise<void> {
  const secrets = secretsOf(command, options.token ? 2 : 1)
  const keys = await secrets.owner()
  const token = options.token ? await secrets.token("the node's token") : ''
  const assets = await connectRgb(homeOf(command), keys, url, token, options.bitcoinNetwork)
  report(command, { assets }, [
    green('RGB is on. Name each asset that agents may spend with `purser rgb add`.'),
    ...table(assets.map(({ assetId, ticker = '', balance }) => [assetId, ticker, balance])),
  ])
}

async function add(name: string, assetId: string, _options: object, command: Command): Promise<void> {
  if (!/^[a-z][a-z\d]{0,15}$/i.test(name))
    throw usage('A name has up to 16 letters and digits.', 'Such as POINTS.')
  const asset = await nameRgbAsset(homeOf(command), await secretsOf(command).owner(), name, assetId)
  const symbol = name.toUpperCase()
  report(command, { symbol, ...asset }, [
    green(`${symbol} is now ${asset.assetId}. Agents can spend it once it has a daily limit.`),
  ])
}

async function disconnect(_options: object, command: Command): Promise<void> {
  await disconnectRgb(homeOf(command), await secretsOf(command).owner())
  report(command, { connected: false }, [
    green("RGB is off. Revoke the node's token too, since backups hold it encrypted."),
  ])
}

const define: Define = (command) => {
  command.addHelpText('after', examples('rgb connect http://127.0.0.1:3001', 'rgb add POINTS rgb:…'))
  command
    .command('connect <url>')
    .description('use your rgb-lightning-node; a script gives its token on line 2')
    .option('--no-token', 'for a node that asks for none')
    .addOption(new Option('--bitcoin-network <network>', "the node's").choices(BitcoinNetwork.options))
    .action(connect)
  command.command('add <name> <asset-id>').description('give an asset the name that limits use').action(add)
  command.command('disconnect').description('turn RGB off').action(disconnect)
}
export default define
