import { type Define, examples } from './command.ts'
import { withPayment } from './proposal.ts'
import { proposesWith } from './proposing.ts'

const define: Define = (command) => {
  withPayment(command, 'whole units, such as 1.5').addHelpText(
    'after',
    examples(
      'pay 5 USDT --to Landlord --chain plasma --idempotency-key invoice-17',
      'pay --batch payroll.csv --idempotency-key payroll-may',
    ),
  )
  proposesWith(command, 'propose_payment', ([amount, symbol], to) => ({ amount, symbol, to }))
}
export default define
