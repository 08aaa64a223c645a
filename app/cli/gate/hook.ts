import { rmSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import type { Command } from 'commander'
import { errorBody, PurserError } from '../../../shared/errors.ts'
import { caller } from '../../../shared/messages/api.ts'
import { gateApi } from '../../../shared/messages/gate-api.ts'
import { MAX_MESSAGE_BYTES, parseJson, tooLarge } from '../../../shared/messages/link.ts'
import { parse } from '../../../shared/schema.ts'
import { ensureDaemon } from '../../daemon/client.ts'
import { clientProcess } from '../../gate/client-process.ts'
import { callsOf, HOOKS, HookInput, promptReadings, resultReadings, sessionOf } from '../../gate/hooks.ts'
import { type Define, examples } from '../command.ts'
import { jsonLine, report } from '../output.ts'
import { agentHomeOf, withRemoteOptions } from '../remote.ts'

const DEFAULT_CLIENT = 'claude-code'

/** Returns what the hook prints, if anything. That is never a permission. */
async function record(command: Command, client: string): Promise<object | undefined> {
  const given = await text(process.stdin)
  if (Buffer.byteLength(given) > MAX_MESSAGE_BYTES / 2) throw tooLarge(MAX_MESSAGE_BYTES / 2)
  const hint = "Give it the JSON of one of the client's hook events."
  const input = parse(HookInput, parseJson(given), 'invalid_request', hint)
  const { events, ask, proceed } = HOOKS[client] ?? {}
  const kind = events?.[input.hook_event_name]?.kind
  if (!kind) return undefined

  const session = sessionOf(input, clientProcess())
  const { link } = await ensureDaemon(agentHomeOf(command))
  const gate = caller(gateApi, link.request)
  try {
    if (kind === 'check') {
      for (const call of callsOf(client, input, session)) {
        const { reason } = await gate('gate/check', call)
        if (reason) return ask?.(`Purser: ${reason}`)
      }
      return undefined
    }
    for (const reading of (kind === 'prompt' ? promptReadings : resultReadings)(client, input, session))
      await gate('gate/read', reading)
    return kind === 'prompt' ? proceed : undefined
  } finally {
    link.close()
  }
}

async function edit(command: Command, name: string, install: boolean): Promise<void> {
  const [{ findClient, thisMachine }, { saveConfigFile }, { hookSettings }] = await Promise.all([
    import('../../clients/client.ts'),
    import('../../clients/config-file.ts'),
    import('../../clients/hook-settings.ts'),
  ])
  const home = agentHomeOf(command)
  const client = findClient(name)
  const { config, installed, removed } = hookSettings(client, thisMachine(), home)
  const { file } = config
  const edited = install ? installed : removed
  const changed = edited !== config.text
  const backup = changed ? await saveConfigFile(home, config, edited) : undefined
  if (changed && edited === '') rmSync(file)
  const done = install ? `Added Purser's hooks to ${file}.` : `Removed Purser's hooks from ${file}.`
  const trust =
    install && client.id === 'codex' ? ' It runs them once you have trusted them with /hooks.' : ''
  const lines = changed ? [done, `Restart ${client.name}.${trust}`] : [`${file} needs no change.`]
  report(command, { file, changed, backup }, [...lines, ...(backup ? [`The backup is ${backup}`] : [])])
}

const define: Define = (command) => {
  const clients = `one of ${Object.keys(HOOKS).join(', ')}`
  withRemoteOptions(command).addHelpText('after', examples('hook install', 'hook install gemini-cli'))
  command
    .command('install')
    .description("add the hooks to a client's user settings")
    .argument('[client]', clients, DEFAULT_CLIENT)
    .action((name, _options, self) => edit(self, name, true))
  command
    .command('uninstall')
    .description('take them out again')
    .argument('[client]', clients, DEFAULT_CLIENT)
    .action((name, _options, self) => edit(self, name, false))
  command
    .command('record')
    .description('take the hook event on standard input; the client runs this')
    .option('--client <client>', clients, DEFAULT_CLIENT)
    .action(async ({ client }, self) => {
      const output = await record(self, client).catch((cause) => {
        // With exit code 2, which a usage error has, the client would throw away its user's prompt.
        const { message, hint } = errorBody(cause)
        throw new PurserError('hook_failed', message, hint, cause)
      })
      if (output) process.stdout.write(jsonLine(output))
    })
}

export default define
