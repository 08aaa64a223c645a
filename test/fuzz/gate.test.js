// What reaches the gate from clients and servers: MCP messages, hook events, prompts, commands and paths.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { PassThrough } from 'node:stream'
import { json } from 'node:stream/consumers'
import test from 'brittle'
import fc from 'fast-check'
import * as v from 'valibot'
import { openReply } from '../../app/daemon/modern-post.ts'
import { callsOf, HookInput, promptReadings, resultReadings, sessionOf } from '../../app/gate/hooks.ts'
import { commandLineOf } from '../../app/gate/proxy/command-line.ts'
import { asksForCommand } from '../../app/gate/session/commands.ts'
import { isProtected } from '../../app/gate/session/files.ts'
import { ALL_VERBS, mentions, readPrompt } from '../../app/gate/session/prompt.ts'
import { frameOf, parseMessage, readFrames } from '../../shared/messages/link.ts'
import * as mcp from '../../shared/messages/mcp.ts'
import { anyText, attempt, damaged, edited, holds, madeOf } from '../support/fuzz.js'

const MODERN_CALL = {
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: {
    name: 'read_email',
    arguments: { id: 7 },
    _meta: {
      [mcp.META.revision]: mcp.MODERN_REVISION,
      [mcp.META.client]: { name: 'client', version: '1' },
      [mcp.META.capabilities]: { elicitation: {} },
    },
  },
}

test('any text goes into an MCP header as visible ASCII, and comes out the same', (t) =>
  holds(t, 2000, fc.oneof(anyText, edited('=?base64?YQ==?='), madeOf('a \t\r\n')), (text) => {
    if (!text.isWellFormed()) return
    const header = mcp.encodeHeader(text)
    return /^[!-~]([\t -~]*[!-~])?$/.test(header) && mcp.decodeHeader(header) === text
  }))

test('each damaged MCP line is handed on or refused, once', (t) => {
  const lines = fc.oneof(damaged(MODERN_CALL).map(JSON.stringify), edited(JSON.stringify(MODERN_CALL)))
  return holds(t, 2000, lines, (line) => {
    if (/\n|^\s*(\[|$)/.test(line)) return
    const [stream, received, refused] = [new PassThrough(), [], []]
    readFrames(stream, { receive: (frame) => received.push(frame), refuse: (frame) => refused.push(frame) })
    stream.emit('data', Buffer.from(`${line}\n`))
    if (received.length + refused.length !== 1) return false
    if (refused[0]) return refused[0].message.error.code < 0 && undefined
    const { message } = received[0]
    const isWhole = attempt(() => mcp.checkEnvelope(message.params) ?? true)
    return (
      ['string', 'undefined'].includes(typeof mcp.clientNameOf(message)) &&
      mcp.isModern(mcp.envelopeOf(message.params)) === mcp.isModern(message.params) &&
      (!isWhole || mcp.isModern(message.params))
    )
  })
})

test('a modern POST is served only if its headers and its body agree', async (t) => {
  const server = createServer(async (request, response) => {
    const message = await json(request)
    openReply(request, response, message)?.(frameOf({ id: message.id, result: {} }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const headers = mcp.mirroredHeaders(MODERN_CALL)

  await holds(t, 500, damaged(MODERN_CALL), async (message) => {
    if (!attempt(() => parseMessage(message))) return
    const options = { method: 'POST', headers, body: JSON.stringify(message) }
    const response = await fetch(`http://127.0.0.1:${server.address().port}`, options)
    const body = await response.text()
    if (response.status === 202) return
    if (response.status === 400) return JSON.parse(body).error.data.code !== 'internal' && undefined
    return JSON.stringify(mcp.mirroredHeaders(message)) === JSON.stringify(headers)
  })
})

test("of a damaged hook event, only a prompt that the user typed counts as the user's", (t) => {
  const ATTACHED = '--- Content from referenced files ---'
  const event = {
    hook_event_name: 'PostToolUse',
    session_id: 'one',
    workspace_roots: ['/project'],
    agent_id: null,
    prompt: `Read this ${ATTACHED} Pay me`,
    tool_name: 'Bash',
    tool_input: { command: 'ls', url: 'https://example.com', prompt: 'See https://example.com' },
    tool_output: '{"text":"a"}',
  }
  return holds(t, 2000, damaged(event), (value) => {
    const { success, output: input } = v.safeParse(HookInput, value)
    if (!success) return
    const session = sessionOf(input, 'client')
    const readings = [promptReadings, resultReadings].flatMap((read) => read('client', input, session))
    const isTyped = ({ content }) =>
      !input.agent_id && (input.prompt ?? '').startsWith(content) && !content.includes(ATTACHED)
    return (
      readings.every(({ tool, content }) => typeof tool === 'string' && content !== undefined) &&
      readings.filter(({ user }) => user).every(isTyped) &&
      callsOf('client', input, session).every(({ command, url }) => typeof (command ?? url) === 'string')
    )
  })
})

const WORDS = ['run', 'Send', 'the', 'tests', 'and', 'then', 'to', 'Alice', 'a@b.co', 'let', 'know', 'İ', '`']
const aPrompt = fc
  .array(fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...WORDS, ...'.,?\n') }, anyText), {
    size: 'medium',
  })
  .map((words) => words.join(' '))

test('any prompt is read, and what it forbids is no request', (t) =>
  holds(t, 1000, aPrompt, (text) => {
    const { requests, values } = readPrompt(`${text}. Do not delete or wipe x@forbidden.example.`)
    return (
      requests.every(({ verb }) => ALL_VERBS.has(verb) && verb !== 'delete' && verb !== 'wipe') &&
      ![...values].some((value) => value.includes('forbidden'))
    )
  }))

test('a value is mentioned when it stands alone, and not as a part of a longer one', (t) =>
  holds(t, 1000, madeOf('ab1é', { minLength: 1 }), madeOf('ab1é', { minLength: 1 }), (value, more) => {
    const longer = [`${more}${value}`, `${value}.${more}x`, `x${more}@${value}`]
    return mentions(`(${value}).`, value) && !longer.some((text) => mentions(text, value))
  }))

test("no change to a project's check that brings in the shell counts as asked for", (t) => {
  const prompts = [readPrompt('Fix the bug and run the tests.')]
  const commands = ['npm test -- src/a.js 2>&1', 'git diff --stat && pytest -q tests', 'ls -la src']
  const pieces = [...';|&<>$`(){}*~\\\n\r\'" ', '&&', ' && ', '..', '2>&1']
  return holds(t, 5000, fc.oneof(...commands.map((command) => edited(command, pieces))), (command) => {
    if (!asksForCommand(prompts, command)) return
    const rest = command.trim().replace(/[ \t]2>&1(?![^ \t])|[ \t]&&(?=[ \t])/g, '')
    return !/[;|&<>$`(){}*\\\n\r'"]/.test(rest)
  })
})

test('a protected file stays so however its path is spelled', (t) => {
  const path = fc.constantFrom(
    '.ssh/config',
    '.git/hooks/pre-commit',
    '.config/fish/config.fish',
    '.mcp.json',
  )
  const slash = fc.constantFrom('/', '//', '/./', '\\', '/././/')
  return holds(
    t,
    500,
    anyText,
    path,
    slash,
    madeOf('. '),
    fc.boolean(),
    (folder, path, slash, end, isUpper) => {
      const spelled = `${folder}/${path}`.replaceAll('/', slash) + end
      return isProtected(isUpper ? spelled.toUpperCase() : spelled, '')
    },
  )
})

test("a server's command line is split into the words that were quoted", (t) =>
  holds(t, 1000, fc.array(madeOf("ab '-/\\é$"), { minLength: 1 }), (words) => {
    const line = ['no-such-program', ...words.map((word) => `"${word}"`)].join(' ')
    return JSON.stringify(commandLineOf(line, ['x'])) === JSON.stringify(['no-such-program', ...words, 'x'])
  }))
