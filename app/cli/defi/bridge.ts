import { type Define, examples } from '../command.ts'
import { movesFunds } from './as-owner.ts'

const define: Define = (command) => {
  command
    .argument('<amount>', 'whole units, such as 1.5')
    .argument('<symbol>', 'USDT or XAUT')
    .requiredOption('--from <chain>', 'the chain that the funds leave')
    .requiredOption('--to <chain>', 'the chain where they arrive')
    .addHelpText('after', examples('bridge 50 USDT --from ethereum --to plasma'))
  movesFunds(command, 'bridge', ([amount, symbol], toChain) => ({
    amount,
    symbol,
    fromChain: command.opts().from,
    toChain,
  }))
}
export default define
