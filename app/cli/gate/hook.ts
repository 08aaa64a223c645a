import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Command } from 'commander'
import { caller } from '../../../shared/messages/api.ts'
import { gateApi } from '../../../shared/messages/gate-api.ts'
import { MAX_MESSAGE_BYTES, parseJson, tooLarge } from '../../../shared/messages/link.ts'
import { parse } from '../../../shared/schema.ts'
import { findClient, thisMachine } from '../../clients/client.ts'
import { readConfigFile, saveConfigFile } from '../../clients/config-file.ts'
import { ensureDaemon } from '../../daemon/client.ts'
import { HookInput, hookCommand, readingOf, withHooks } from '../../gate/hooks.ts'
import { type Define, examples } from '../command.ts'
import { report } from '../output.ts'
import { agentHomeOf, withRemoteOptions } from '../remote.ts'

/** Prints nothing: Claude Code adds a prompt hook's output to the model's context. */
async function record(command: Command): Promise<void> {
  const input = await text(process.stdin)
  if (Buffer.byteLength(input) > MAX_MESSAGE_BYTES / 2) throw tooLarge(MAX_MESSAGE_BYTES / 2)
  const hint = "Give it the JSON of one of Claude Code's hook events."
  const reading = readingOf(parse(HookInput, parseJson(input), 'invalid_request', hint))
  if (!reading) return
  const { link } = await ensureDaemon(agentHomeOf(command))
  await caller(gateApi, link.request)('gate/read', reading).finally(link.close)
}

async function edit(command: Command, install: boolean): Promise<void> {
  const home = agentHomeOf(command)
  const settings = readConfigFile(join(findClient('claude-code').folder(thisMachine()), 'settings.json'))
  const edited = withHooks(settings.text, install ? hookCommand(home) : undefined)
  const { file } = settings
  const changed = edited !== settings.text
  const backup = changed ? await saveConfigFile(home, settings, edited) : undefined
  const done = install ? `Added Purser's hooks to ${file}.` : `Removed Purser's hooks from ${file}.`
  const lines = changed ? [done, 'Restart Claude Code.'] : [`${file} needs no change.`]
  report(command, { file, changed, backup }, [...lines, ...(backup ? [`The backup is ${backup}`] : [])])
}

const define: Define = (command) => {
  withRemoteOptions(command).addHelpText('after', examples('hook install'))
  command
    .command('install')
    .description("add the hooks to Claude Code's user settings")
    .action((_options, self) => edit(self, true))
  command
    .command('uninstall')
    .description('take them out again')
    .action((_options, self) => edit(self, false))
  command
    .command('record')
    .description('record the hook event on standard input; Claude Code runs this')
    .action((_options, self) => record(self))
}

export default define
