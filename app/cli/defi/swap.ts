import { type Define, examples } from '../command.ts'
import { movesFunds } from './as-owner.ts'

const define: Define = (command) => {
  command
    .argument('<amount>', 'whole units, such as 1.5')
    .argument('<symbol>', 'the asset to give, such as USDT')
    .requiredOption('--to <symbol>', 'the asset to get, such as XAUT')
    .requiredOption('--chain <chain>', 'ethereum, polygon or arbitrum')
    .addHelpText('after', examples('swap 50 USDT --to XAUT --chain ethereum --wait'))
  movesFunds(command, 'swap', ([amount, symbol], toSymbol) => ({ amount, symbol, toSymbol }))
}
export default define
