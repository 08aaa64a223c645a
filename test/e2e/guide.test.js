// Runs the commands of docs/guide.md, in their order, on the full sandbox.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { emptyHome, PASSPHRASE, purser, recipient } from '../support/purser.js'
import { startSandbox } from '../support/sandbox.js'

const guide = readFileSync('docs/guide.md', 'utf8')
const blocks = [...guide.matchAll(/^```(\w+) ?(.*)\n([^`]*)```/gm)]

test("the guide's commands work as written", { timeout: 600_000 }, async (t) => {
  const sandbox = await startSandbox(t, ['--with', 'reserve'], { full: true })
  const cwd = await t.tmp()
  const names = {
    ...Object.fromEntries(
      ['LANDLORD', 'STRANGER', 'DESIGNER', 'TRANSLATOR'].map((name, n) => [`${name}_ADDRESS`, recipient(n)]),
    ),
    NEW_ADDRESS: recipient(4),
    SELLER_URL: sandbox.x402.url,
    SAFE_ADDRESS: sandbox.reserve.safe,
  }
  const filled = (text) => text.replace(/\b[A-Z_]+\b/g, (word) => names[word] ?? word)
  const env = { PATH: process.env.PATH, HOME: cwd }
  let { home } = sandbox

  for (const [, language, file, text] of blocks) {
    if (file) writeFileSync(join(cwd, file), filled(text))
    for (const line of language === 'sh' ? text.trim().split('\n') : []) {
      const [, ...args] = filled(line)
        .match(/"[^"]*"|\S+/g)
        .map((word) => word.replaceAll('"', ''))
      if (args[0] === 'restore') {
        // The machine is lost, and the rest of the guide runs on a new one.
        await purser(['stop', '--home', home])
        home = emptyHome(t).dir
      }
      const [folder, input] = args[0] === 'init' ? [emptyHome(t).dir, PASSPHRASE] : [home, sandbox.passphrase]
      // It would reach the public relay, so only its options are checked here.
      if (args[0] === 'phone' && args[1] === 'add') args.push('--help')
      const { code, stdout, stderr } = await purser([...args, '--home', folder, '--passphrase-stdin'], {
        input,
        cwd,
        env,
      })
      t.is(code, 0, `${line}: ${code === 0 ? '' : stdout + stderr}`)
      names.ID = /purser approve ([pb]_\w+)/.exec(stdout)?.[1] ?? names.ID
    }
  }
  t.ok(guide.split(/\s+/).length < 4000)
})
