import { Balance, Balances } from '../../shared/messages/wallet-api.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import { asAgent } from './as-agent.ts'
import { type Define, examples } from './command.ts'
import { bold, dim, red, report, table } from './output.ts'
import { withAgentOptions } from './remote.ts'

const define: Define = (command) => {
  withAgentOptions(command)
    .argument('[chain]', 'only this chain')
    .argument('[symbol]', 'only this asset')
    .addHelpText('after', examples('balance', 'balance plasma USDT'))
    .action(async (chain?: string, symbol?: string) => {
      const result = await asAgent<Balances>(command, async (tool) =>
        symbol === undefined
          ? tool('wallet_balance_all', { chain }, Balances)
          : { balances: [await tool('wallet_balance', { chain, symbol }, Balance)], errors: [] },
      )
      const { balances, positions = [], rates = [], errors } = result
      const rows = balances.map(({ chain, symbol, balance, usd, pending }) => [
        chain,
        symbol,
        balance === '0' ? dim(balance) : bold(balance),
        [
          usd === undefined ? '' : `${formatDollars(usd)}  `,
          pending === undefined ? '' : `${pending} not yet in a block`,
        ],
      ])
      const markets = rates.map(({ chain, protocol, symbol, apy }) => {
        const lent = positions.find((each) => each.chain === chain && each.symbol === symbol)
        const usd = lent?.usd === undefined ? '' : formatDollars(lent.usd)
        return [chain, symbol, protocol, `${apy}%`, lent ? bold(lent.balance) : dim('0'), usd]
      })
      report(command, result, [
        ...(rows.length > 0 ? table(rows, ['CHAIN', 'ASSET', 'BALANCE']) : []),
        ...(markets.length > 0 ? ['', ...table(markets, ['CHAIN', 'ASSET', 'PROTOCOL', 'APY', 'LENT'])] : []),
        ...errors.map(({ chain, message, hint }) => [red(`${chain}: ${message}`), ` ${hint}`]),
      ])
      if (balances.length === 0 && errors.length > 0) process.exitCode = 1
    })
}
export default define
