import { type Command, Option } from 'commander'
import { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { AFTER_TURNING_OFF } from '../../shared/wording/networks.ts'
import { turnOffChain } from '../owner/chain-setting.ts'
import { connectRgb, nameRgbAsset } from '../owner/rgb.ts'
import { type Define, examples, homeOf } from './command.ts'
import { green, report, table, yellow } from './output.ts'
import { secretsOf } from './secrets.ts'

async function connect(
  url: string,
  options: { bitcoinNetwork?: BitcoinNetwork; token: boolean },
  command: Command,
): Promise<void> {
  const secrets = secretsOf(command, options.token ? 2 : 1)
  const keys = await secrets.owner()
  const token = options.token ? await secrets.token("the node's token") : ''
  const { assets, problem } = await connectRgb(homeOf(command), keys, url, token, options.bitcoinNetwork)
  report(command, { assets, problem }, [
    green('RGB is on. Name each asset that agents may spend with `purser rgb add`.'),
    ...(problem ? [yellow(`${problem.message} ${problem.hint}`)] : []),
    ...table(assets.map(({ assetId, ticker = '', balance }) => [assetId, ticker, balance])),
  ])
}

async function add(name: string, assetId: string, _options: object, command: Command): Promise<void> {
  const asset = await nameRgbAsset(homeOf(command), await secretsOf(command).owner(), name, assetId)
  const symbol = name.toUpperCase()
  report(command, { symbol, ...asset }, [
    green(`${symbol} is now ${asset.assetId}. Agents can spend it once it has a daily limit.`),
  ])
}

async function disconnect(_options: object, command: Command): Promise<void> {
  await turnOffChain(homeOf(command), await secretsOf(command).owner(), 'rgb')
  report(command, { connected: false }, [green('RGB is off.'), yellow(AFTER_TURNING_OFF.rgb)])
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
