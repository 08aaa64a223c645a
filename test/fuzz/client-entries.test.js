// One server's entry in a client's config, and the hook's command line.
import { execFileSync } from 'node:child_process'
import { isDeepStrictEqual } from 'node:util'
import test from 'brittle'
import fc from 'fast-check'
import { CODEX, MCP_SERVERS, OPENCLAW, OPENCODE } from '../../app/clients/dialect.ts'
import { isWallet, isWrapped, obstacleOf, parseEntry, purserCommandOf } from '../../app/clients/entry.ts'
import { shellCommand } from '../../app/clients/hook-settings.ts'
import { sourceOf } from '../../app/clients/syntax.ts'
import { unwrapped, wrapped } from '../../app/clients/wrapping.ts'
import { anyText, damaged, holds, madeOf } from '../support/fuzz.js'

const HOME = { dir: '/home/ann/purser' }

function entriesOf({ keys, types, commandIsList }) {
  const launch = commandIsList ? { command: ['npx', '--', 'a'] } : { command: 'npx', args: ['--', 'a'] }
  const local = { [keys.type]: types.stdio, ...launch, [keys.env]: { NAME: 'x' } }
  const remote = { [keys.type]: types.http, url: 'https://a.example/mcp', [keys.headers]: { 'X-Key': 'k' } }
  return fc.oneof(damaged(local), damaged(remote))
}

/** What a client starts or reaches. */
const targetOf = ({ command, args, env, url, httpUrl, headers }) =>
  JSON.parse(JSON.stringify(command ? [command, args, env] : [httpUrl ?? url, headers]))

for (const [name, dialect] of Object.entries({ MCP_SERVERS, CODEX, OPENCODE, OPENCLAW })) {
  const { syntax } = dialect
  const read = (source) => parseEntry(dialect, syntax.readEntry(source)).output

  test(`${name}: a damaged entry is left alone, or is the same server after protect and unprotect`, (t) =>
    holds(t, 500, entriesOf(dialect), (value) => {
      const { success, output: entry } = parseEntry(dialect, value)
      if (!success || isWallet(entry) || purserCommandOf(entry) || obstacleOf(entry)) return
      // TOML has neither null nor lone surrogates.
      if (dialect === CODEX && /null|\\ud[89a-f]/.test(JSON.stringify(value))) return
      const path = [...dialect.servers, 'a']
      const text = syntax.add(dialect === CODEX ? '' : '{}', path, value)
      const source = sourceOf(text, syntax.read(text).spanOf(path))
      const gated = wrapped(dialect, source, read(source), 'a', HOME)
      const back = read(unwrapped(dialect, gated, read(gated)))
      return isWrapped(read(gated)) && isDeepStrictEqual(targetOf(back), targetOf(read(source)))
    }))
}

test('an entry of opencode whose command is not a list is left alone', (t) => {
  t.absent(parseEntry(OPENCODE, { type: 'local', command: 'server' }).success)
})

test("a shell reads a hook's command line as the words that it was made of", {
  skip: process.platform === 'win32',
}, (t) => {
  const aWord = fc
    .oneof(anyText, madeOf('a \'"\\$`*~\n#='))
    .filter((word) => word.isWellFormed() && !word.includes('\0'))
  return holds(t, 20, fc.array(aWord, { minLength: 20 }), (words) => {
    const line = shellCommand({ command: 'printf', args: ['%s\\0', ...words] }, 'linux')
    return execFileSync('sh', ['-c', line], { encoding: 'utf8' }) === `${words.join('\0')}\0`
  })
})
