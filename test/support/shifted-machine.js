// Preloaded through NODE_OPTIONS: a daemon and its isolate both take their clock from HOME/clock-offset.
import childProcess from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { fileURLToPath } from 'node:url'
import './shifted-daemon.js'

if (process.argv[1]?.endsWith('daemon.js')) {
  const offset = `${process.argv[2]}/clock-offset`
  if (!existsSync(offset)) writeFileSync(offset, '0')
  const entry = fileURLToPath(new URL('shifted-isolate.js', import.meta.url))
  const { spawn } = childProcess
  childProcess.spawn = (command, args, options) =>
    spawn(
      command,
      args.map((arg) => (arg.endsWith('wallet.js') ? entry : arg)),
      options,
    )
  syncBuiltinESMExports()
}
