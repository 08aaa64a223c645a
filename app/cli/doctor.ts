import { Option } from 'commander'
import { diagnose } from '../owner/doctor/doctor.ts'
import { type Define, examples } from './command.ts'
import { dim, green, type Line, red, report, table, yellow } from './output.ts'
import { agentHomeOf, withRemoteOptions } from './remote.ts'

const COLOURS = { ok: green, warn: yellow, fail: red }

const define: Define = (command) => {
  withRemoteOptions(command)
    .addOption(new Option('--test-webhook', "post a test message to the owner's webhook").conflicts('url'))
    .addHelpText('after', examples('doctor', 'doctor --test-webhook'))
    .action(async ({ testWebhook }: { testWebhook?: true }) => {
      const checks = await diagnose(agentHomeOf(command), testWebhook)
      const rows = checks.flatMap(({ name, status, message, hint }): Line[][] => [
        [COLOURS[status](status), name, message],
        ...(hint ? [['', '', dim(hint)]] : []),
      ])
      const ok = checks.every(({ status }) => status !== 'fail')
      report(command, { ok, checks }, table(rows))
      if (!ok) process.exitCode = 1
    })
}
export default define
