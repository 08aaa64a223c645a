// A phone on each transport: a real ntfy server, and the stand-in for Telegram. Both are on loopback,
// behind a front that a test can cut or make refuse.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, request as forward } from 'node:http'
import { homedir, tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { freePort } from '../../app/sandbox/wallet.ts'
import { eventually, PASSPHRASE, PURSER } from '../support/purser.js'
import { createBotApi, TOKEN, TOO_MANY } from './bot-api.ts'

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'purser/ntfy/bin')

/** The ntfy on the PATH or the one that .ci/ntfy installed, if any. */
export const NTFY = [...process.env.PATH.split(delimiter), CACHE]
  .map((dir) => join(dir, 'ntfy'))
  .find(existsSync)

export const OWNER_CHAT = 4242
const STRANGER = 666

async function startFront(t, serve) {
  const front = { mode: 'up', turnedAway: 0 }
  const server = createServer((request, response) => {
    if (front.mode === 'up') return serve(request, response)
    front.turnedAway++
    if (front.mode === 'down') response.destroy()
    else response.writeHead(429).end(JSON.stringify(TOO_MANY))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections(), { order: 1 })
  return Object.assign(front, {
    url: `http://127.0.0.1:${server.address().port}`,
    set(mode) {
      Object.assign(front, { mode, turnedAway: 0 })
      if (mode !== 'up') server.closeAllConnections()
    },
  })
}

/**
 * An ntfy server that bears a test's own polling. That would use up the rate limit, and the default cache, in
 * memory, fails a write with status 500 while it is read.
 */
export async function startNtfyServer(t) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-ntfy-'))
  const address = `127.0.0.1:${await freePort(0)}`
  const config = join(dir, 'server.yml')
  const settings = {
    'listen-http': address,
    'visitor-request-limit-exempt-hosts': '127.0.0.1',
    'cache-file': join(dir, 'cache.db'),
    'cache-startup-queries': 'pragma journal_mode = WAL; pragma synchronous = off;',
  }
  writeFileSync(config, JSON.stringify(settings))
  const child = spawn(NTFY, ['serve', '--config', config], { stdio: 'ignore' })
  const exited = once(child, 'exit')
  t.teardown(
    async () => {
      child.kill('SIGKILL')
      await exited
      rmSync(dir, { recursive: true })
    },
    { order: 1 },
  )
  const url = `http://${address}`
  await eventually(() =>
    fetch(`${url}/v1/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  )
  return url
}

export async function startNtfy(t) {
  const direct = await startNtfyServer(t)
  const front = await startFront(t, (request, response) => {
    const onward = forward(
      direct + request.url,
      { method: request.method, headers: request.headers },
      (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
    request.pipe(onward).on('error', () => response.destroy())
    response.on('close', () => onward.destroy())
  })
  const post = (url, init) => fetch(url.replace(front.url, direct), init).then((reply) => reply.text())
  let topic
  return {
    front,
    secret: () => topic,
    async add(wallet, ...args) {
      const added = await wallet.cli([
        'phone',
        'add',
        'ntfy',
        '--server',
        front.url,
        '--json',
        '--passphrase-stdin',
        ...args,
      ])
      topic = added.json.topic
      return added.json
    },
    /** `since` is a message's id. */
    async messages(since = 'all') {
      const lines = await (await fetch(`${direct}/${topic}/json?poll=1&since=${since}`)).text()
      return lines
        .split('\n')
        .filter(Boolean)
        .map(JSON.parse)
        .map(({ title, message, actions = [], ...raw }) => ({
          text: `${title}\n${message}`,
          raw,
          buttons: Object.fromEntries(
            actions.map((action) => [action.label, { ...action, data: action.body }]),
          ),
        }))
    },
    /** All that was posted to the topic of the answers, as one text. */
    answers: async () => (await fetch(`${direct}/${topic}-answers/json?poll=1`)).text(),
    /** As the ntfy app does for an `http` action. */
    tap: ({ url, method, headers, data }) => post(url, { method, headers, body: data }),
    /** A genuine button's data, from somewhere other than the phone's own way in. */
    tapAsStranger: ({ data }) =>
      Promise.all(
        [topic, 'purser-other-answers'].map((other) =>
          post(`${direct}/${other}`, { method: 'POST', body: data }),
        ),
      ),
  }
}

export async function startTelegram(t) {
  const api = createBotApi()
  const front = await startFront(t, api.serve)
  return {
    api,
    front,
    secret: () => TOKEN.split(':')[1],
    async add({ home }, ...args) {
      const command = [
        'phone',
        'add',
        'telegram',
        '--server',
        front.url,
        '--json',
        '--passphrase-stdin',
        ...args,
      ]
      const child = spawn(process.execPath, [PURSER, '--home', home.dir, ...command])
      child.stdin.end(`${PASSPHRASE}\n${TOKEN}\n`)
      createInterface(child.stderr).once('line', (line) => {
        const code = new URL(JSON.parse(line).link).searchParams.get('start')
        for (const guess of ['/start', `/start ${'0'.repeat(code.length)}`]) api.type(STRANGER, guess)
        api.type(OWNER_CHAT, `/start ${code}`)
      })
      return JSON.parse(await text(child.stdout))
    },
    messages: async () =>
      api.sent.map(({ text, reply_markup, ...raw }) => ({
        text,
        raw,
        buttons: Object.fromEntries(
          reply_markup?.inline_keyboard
            .flat()
            .map((button) => [button.text, { data: button.callback_data }]) ?? [],
        ),
      })),
    tap: ({ data }) => api.tap(OWNER_CHAT, data),
    tapAsStranger({ data }) {
      api.tap(STRANGER, data)
      api.tap(STRANGER, data, OWNER_CHAT)
      api.tap(OWNER_CHAT, data, STRANGER)
      for (const typed of [data, '/freeze']) api.type(STRANGER, typed)
    },
  }
}

/** Waits for the nth message that holds all of these texts. */
export const messageWith = (phone, texts, nth = 0) =>
  eventually(async () => (await messagesWith(phone, texts))[nth])

export const messagesWith = async (phone, texts) =>
  (await phone.messages()).filter(({ text }) => texts.every((each) => text.includes(each)))

export const cardFor = (phone, { id }, nth) => messageWith(phone, [' asks: ', id], nth)
