import { quote } from '../../../shared/wording/text.ts'
import { Fetched } from '../../../shared/x402/fetched.ts'
import { fetchWhole } from '../../../shared/x402/whole.ts'
import { asAgent } from '../as-agent.ts'
import { type Define, examples, globalsOf, usage } from '../command.ts'
import { dim, print, remark, report } from '../output.ts'
import { withAgentOptions } from '../remote.ts'

function addHeader(line: string, headers: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^:]+):(.*)$/s.exec(line) ?? []
  if (!name) throw usage(`${quote(line)} is not a header.`, 'Write it as "Name: value".')
  return { ...headers, [name]: value.trim() }
}

const VERDICTS = {
  allow: 'It would be paid.',
  ask: 'The owner would be asked.',
  block: 'It would be refused.',
}

/** A pipe gets the answer itself, and a terminal only what cannot act on it. */
function show({ body, encoding }: Fetched): void {
  if (!process.stdout.isTTY) process.stdout.write(Buffer.from(body, encoding === 'text' ? 'utf8' : 'base64'))
  else if (body) print(body.split(/\r?\n/))
}

const define: Define = (command) => {
  withAgentOptions(command)
    .argument('<url>')
    .option('--method <method>', 'by default GET, or POST with a body')
    .option('--body <text>', 'the request body')
    .option('--header <line>', '"Name: value"; may be repeated', addHeader)
    .option('--max-amount <amount>', 'the most to pay, in dollars')
    .option('--dry-run', 'show the price and the decision, and pay nothing')
    .addHelpText('after', examples('fetch https://api.example.com/weather --max-amount 0.05'))
    .action(async (url: string) => {
      const { header: headers, method, body, maxAmount, dryRun } = command.opts()
      const args = { url, headers, method, body, maxAmount, dryRun }
      const fetched = await asAgent(command, (tool) =>
        fetchWhole((name, given) => tool(name, given, Fetched), args),
      )
      const { httpStatus, paid, payment, note } = fetched
      if (fetched.quote) {
        const { decision, action, violations } = fetched.quote
        if (decision === 'block') process.exitCode = 1
        const lines = [action?.summary ?? [], VERDICTS[decision], violations.map(({ message }) => message)]
        return report(command, fetched, lines.flat())
      }
      if (httpStatus >= 400 || fetched.cut) process.exitCode = 1
      if (globalsOf(command).json) return report(command, fetched, [])
      show(fetched)
      if (paid && payment)
        remark([dim(`Paid ${payment.action.amount} ${payment.action.symbol} (${payment.id}).`)])
      if (payment?.status === 'pending_approval')
        remark([`Nothing is fetched yet. After \`purser approve ${payment.id}\`, repeat this command.`])
      else if (note || httpStatus >= 400) remark([note ?? `The server answered ${httpStatus}.`])
    })
}
export default define
