import { Argument } from 'commander'
import { type Define, examples } from '../command.ts'
import { movesFunds } from './as-owner.ts'

const define: Define = (command) => {
  command
    .addArgument(new Argument('<action>', 'lend, or take back').choices(['deposit', 'withdraw']))
    .argument('<amount>', 'whole units, or "all" to withdraw everything')
    .argument('<symbol>', 'the token, such as USDT')
    .requiredOption('--chain <chain>', 'ethereum, polygon, arbitrum or plasma')
    .option('--protocol <name>', 'where to lend', 'aave')
    .addHelpText(
      'after',
      examples('yield deposit 100 USDT --chain arbitrum', 'yield withdraw all USDT --chain arbitrum'),
    )
  movesFunds(command, 'yield', ([action, amount, symbol]) => ({ action, amount, symbol }))
}
export default define
