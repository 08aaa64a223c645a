// The clients' own config files, which Purser reads and edits.
import { isDeepStrictEqual } from 'node:util'
import test from 'brittle'
import fc from 'fast-check'
import { JSONC } from '../../app/clients/json-text.ts'
import { JSON5 } from '../../app/clients/json5-text.ts'
import { setFirstItems, sourceOf } from '../../app/clients/syntax.ts'
import { TOML } from '../../app/clients/toml-text.ts'
import { anyText, edited, holds } from '../support/fuzz.js'

const SAMPLES = {
  TOML: [
    TOML,
    `model = 'any' # note
[mcp_servers.table] # note
command = 'node'
args = [
  "a", # note
  '''b''',
]
[mcp_servers.table.env]
NAME = "x"

[mcp_servers]
inline = { command = "node", args = ["a"], env = { NAME = "x" } } # note
dotted.command = "node"
dotted.args = ["a"]
dotted.env.NAME = "x"
`,
  ],
  JSON5: [
    JSON5,
    `// note
{ port: 0x10, mcp_servers: {
  table: {
    command: 'node', // note
    args: ['a', /* note */ "b",],
    env: { NAME: 'x' },
  },
  'inline': { command: "node", args: ['a'] }, dotted: { env: {}, args: [], command: '' }
} }`,
  ],
  JSONC: [
    JSONC,
    `{ "mcp_servers": { // note
  "table": {
    "command": "node", // note
    "args": ["a", /* note */ "b",],
    "env": { "NAME": "x" },
  },
  "inline": { "command": "node", "args": ["a"] }, "dotted": { "env": {}, "args": [], "command": "" }
} }`,
  ],
}
const PIECES = [...'{}[]=:,.#"\'\\ \n\t', '\r\n', '//', '/*', '*/', '"""', '\uFEFF']

const aWord = fc.oneof(
  anyText.filter((text) => text !== '__proto__'),
  fc.constantFrom('C:\\Program Files', '"', "'", '\n', '\x7f', '\u2028', '# x'),
)
const aValue = fc.oneof(
  aWord,
  fc.boolean(),
  fc.array(aWord, { maxLength: 3 }),
  fc.dictionary(aWord, aWord, { maxKeys: 2 }),
)
const aName = fc.constantFrom('table', 'inline', 'dotted')
const someChanges = fc.dictionary(
  fc.constantFrom('args', 'env', 'url', 'env_vars'),
  fc.option(aValue, { nil: undefined, freq: 3 }),
)

const plain = (value) => JSON.parse(JSON.stringify(value))
const isSame = (a, b) => isDeepStrictEqual(plain(a), plain(b))

/** Whether editing one entry's source gives that entry these values, and changes nothing else in the file. */
function editsOnly(syntax, text, name, values, edit) {
  const { value, spanOf } = syntax.read(text)
  const span = spanOf(['mcp_servers', name])
  const after =
    text.slice(0, span.offset) + edit(sourceOf(text, span)) + text.slice(span.offset + span.length)
  const servers = { ...value.mcp_servers, [name]: { ...value.mcp_servers[name], ...values } }
  return isSame(syntax.read(after).value, { ...value, mcp_servers: servers })
}

for (const [format, [syntax, sample]] of Object.entries(SAMPLES)) {
  const aFile = fc.constantFrom(sample, sample.replaceAll('\n', '\r\n'), `\uFEFF${sample}`)

  test(`${format}: any values that are set or added read back, and the rest stays`, async (t) => {
    await holds(t, 500, aFile, aName, someChanges, (text, name, values) =>
      editsOnly(syntax, text, name, values, (source) => syntax.setKeys(source, values)),
    )
    await holds(t, 300, aFile, aName, fc.array(aWord, { minLength: 1 }), (text, name, words) => {
      const args = [...words, ...syntax.read(text).value.mcp_servers[name].args]
      return editsOnly(syntax, text, name, { args }, (source) =>
        setFirstItems(syntax, source, 'args', 0, syntax.readEntry(source).args.length > 0 ? words : args),
      )
    })
    await holds(t, 300, aFile, aWord, aValue, (text, name, args) => {
      const { value } = syntax.read(text)
      const added = syntax.read(syntax.add(text, ['mcp_servers', name], { args })).value
      return isSame(added, { ...value, mcp_servers: { ...value.mcp_servers, [name]: { args } } })
    })
  })

  test(`${format}: a damaged file is refused with its cause, or can still be edited`, (t) =>
    holds(t, 2000, edited(sample, PIECES), aName, someChanges, (text, name, values) => {
      let document
      try {
        document = syntax.read(text)
      } catch (error) {
        if (/^(is not valid .* on line \d+|does not hold a JSON object)$/s.test(error.message)) return
        throw error
      }
      const isEntry = typeof document.value?.mcp_servers?.[name]?.command === 'string'
      if (!isEntry || !document.spanOf(['mcp_servers', name])) return
      return editsOnly(syntax, text, name, values, (source) => syntax.setKeys(source, values))
    }))
}

test('no key in a config changes the objects of the process that reads it', (t) => {
  for (const text of ['[a.__proto__]\nshell = 1', '"__proto__".shell = 1', 'a = [{ __proto__.shell = 1 }]'])
    t.exception(() => TOML.read(text), /has the key "__proto__" on line 1/)
  for (const syntax of [JSON5, JSONC]) t.absent(syntax.read('{ "__proto__": { "shell": 1 } }').value.shell)
  t.absent({}.shell)
})
