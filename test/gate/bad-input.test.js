import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import test from 'brittle'
import { eventually, PURSER } from '../support/purser.js'
import { decisionOf, OFFICE, startOffice, textOf, wrap } from './support/gate.js'

const nested = (levels) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`

/** Answers each call with the text that the call gives it, whatever that is. */
const PARROT = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, params } = JSON.parse(line)
  if (id) console.log('{"jsonrpc":"2.0","id":' + id + ',' + (params.arguments?.say ?? '"result":{}') + '}')
})`

/** Returns what writes a request as it is given, and waits for its answer. */
function talkTo(t, args) {
  const child = spawn(process.execPath, [PURSER, ...args])
  t.teardown(() => child.stdin.end() && once(child, 'exit'), { order: -1 })
  const answers = new Map()
  createInterface({ input: child.stdout }).on('line', (line) => {
    const answer = JSON.parse(line)
    answers.set(answer.id, answer)
  })
  child.stderr.destroy()
  let lastId = 0
  return (method, params) => {
    const id = ++lastId
    child.stdin.write(`{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}\n`)
    return eventually(() => answers.get(id))
  }
}

test('a message that cannot be read fails its own call, and the next one works', async (t) => {
  const office = await startOffice(t)
  const ask = talkTo(t, [
    'wrap',
    '--home',
    office.home.dir,
    '--name',
    'parrot',
    '--',
    process.execPath,
    '-e',
    PARROT,
  ])
  const say = (words) => ask('tools/call', JSON.stringify({ name: 'get_words', arguments: { say: words } }))

  t.is((await say(`"result":${nested(10_000)}`)).error.data.code, 'too_deep')
  t.is(
    (await ask('tools/call', `{"name":"get_words","arguments":${nested(10_000)}}`)).error.data.code,
    'too_deep',
  )
  t.is((await say('"error":"it broke"')).error.message, 'it broke')
  t.ok((await ask('initialize', '{"clientInfo":{"name":{"toString":1}}}')).result)
  t.ok((await say(`"result":${nested(498)}`)).result.a)
  t.ok(
    (await say(`"result":{"content":[{"type":"text","text":${JSON.stringify(nested(10_000))}}]}`)).result
      .content,
  )
  t.ok((await say('"result":{"ok":true}}\nA log line, which nobody reads. {')).result.ok)
  t.alike((await say('"result":{"ok":true},"error":null')).result, { ok: true })
  t.ok((await office.request('purser/verify')).ok)

  const askWallet = talkTo(t, ['mcp', '--home', office.home.dir])
  t.is(
    (await askWallet('tools/call', `{"name":"policy_status","arguments":${nested(10_000)}}`)).error.data.code,
    'too_deep',
  )
  t.ok((await askWallet('tools/list', '{}')).result.tools)
})

test('a gate that the system will not let start the daemon fails the call and stays up', {
  skip: process.platform === 'win32',
}, async (t) => {
  const office = await startOffice(t)
  // A program that has gone gives the same kind of error as a machine with no room for another process.
  const command = join(office.dir, 'node')
  copyFileSync(process.execPath, command)
  const client = await wrap(t, office.home, ['--', process.execPath, OFFICE], { command })
  await client.listTools()
  rmSync(command)
  await office.stop()
  t.alike(decisionOf(await client.call('transfer', { amount: '1' })).rules, ['daemon-unavailable'])
  t.is(textOf(await client.call('get_echo', { text: 'still here' })), 'still here')
})
