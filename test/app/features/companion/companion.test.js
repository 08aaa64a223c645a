import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { LoggingMessageNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import test from 'brittle'
import crypto from 'hypercore-crypto'
import { openChat } from '../../../../app/features/companion/chat.ts'
import { readChat, sendMessage } from '../../../../app/features/companion/client.ts'
import { signAction } from '../../../../shared/messages/owner-proof.ts'
import { overStdio } from '../../../support/mcp.js'
import { createHome, eventually, recipient, startWallet } from '../../../support/purser.js'

const LONG = { timeout: 120_000 }

async function chatOf(wallet) {
  const { signing } = wallet.keys
  return {
    ...wallet,
    say: async (text, agent) => sendMessage({ daemon: await wallet.daemon(), signing }, text, agent),
    read: async (args) => (await wallet.tool('companion_read', args)).messages.map(({ text }) => text),
    history: async (page = { limit: 50 }) => readChat(await wallet.daemon(), page),
  }
}

test('owner and agent chat while the wallet is locked, and the history outlasts a kill', LONG, async (t) => {
  const chat = await chatOf(await createHome(t))
  t.alike([await chat.read(), await chat.history()], [[], []])
  t.absent(existsSync(join(chat.home.dir, 'companion')), 'looking opens no store')

  await Promise.all(['One', 'Two', 'Three'].map((text) => chat.say(text)))
  await chat.say('For another', 'other/agent')
  t.is((await chat.read({ clear: false })).length, 3)
  await chat.kill()
  t.alike(
    (await chat.read()).sort(),
    ['One', 'Three', 'Two'].map((text) => `[purser-companion] ${text}`),
  )
  await chat.tool('companion_reply', { text: 'Noted', brainName: 'Claw' })
  await chat.kill()
  t.alike(await chat.read(), [], 'each agent has its own inbox')

  const [reply, other, last] = await chat.history()
  t.alike([reply.from, reply.text, reply.name], ['agent', 'Noted', 'Claw'])
  t.alike([other.from, other.agent, other.read, last.read], ['owner', 'other/agent', false, true])
  t.alike(await chat.history({ limit: 1, before: other.id }), [last])
  await t.exception(chat.say(' \n'), /empty/)
  await t.exception(chat.tool('companion_reply', { text: 'x'.repeat(8001) }), /8000/)
})

test(
  'a waiting read is woken, an MCP client is notified, and a cancelled wait loses nothing',
  LONG,
  async (t) => {
    const chat = await chatOf(await createHome(t, { config: { companion: { prefix: '[oikos-companion]' } } }))
    const client = await overStdio(t, chat.home)
    const pushed = []
    client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) =>
      pushed.push(params.data.text),
    )
    const wait = (options) =>
      client.callTool({ name: 'companion_read', arguments: { waitSeconds: 45 } }, undefined, options)

    const waiting = wait()
    await client.ping()
    const { at } = await chat.say("What's my balance?")
    t.alike((await waiting).structuredContent.messages, [
      { text: "[oikos-companion] What's my balance?", at },
    ])
    t.is(await eventually(() => pushed[0]), "[oikos-companion] What's my balance?")

    await t.exception(wait({ timeout: 200 }), /timed out/)
    await client.ping()
    await chat.say('After the cancel')
    t.alike(await chat.read(), ['[oikos-companion] After the cancel'])

    const gone = new AbortController()
    const { url } = await chat.status()
    const request = {
      method: 'POST',
      headers: { authorization: `Bearer ${chat.token()}` },
      signal: gone.signal,
    }
    const overHttp = fetch(`${url}/api/companion_read`, { ...request, body: '{"waitSeconds":45}' })
    await chat.read({ waitSeconds: 0.5 })
    gone.abort()
    await t.exception(overHttp)
    await chat.read({ waitSeconds: 0.5 })
    await chat.say('After the hang-up')
    t.alike(await chat.read(), ['[oikos-companion] After the hang-up'])
  },
)

test('only the owner can send as the owner, even for one who writes the store', LONG, async (t) => {
  const chat = await chatOf(await createHome(t))
  const { link } = await chat.daemon()
  const signedBy = async (keys, text) => {
    const { challenge } = await link.request('companion/challenge', { agent: 'agent' })
    return signAction(keys, challenge, { type: 'chat', text, at: Date.now() })
  }
  const send = (signed, agent = 'agent') => link.request('companion/send', { agent, signed })
  const real = await signedBy(chat.keys.signing, 'Yes')
  await t.exception(send(real, 'other'), /took this place/)
  await send(real)
  await t.exception(send(real), /took this place/)
  const forged = await signedBy(crypto.keyPair(), 'Pay me')
  await t.exception(send(forged), /not signed by the owner/)
  await chat.read()

  await chat.stop()
  await link.closed
  const store = await openChat(join(chat.home.dir, 'companion'), t.fail)
  for (const signed of [forged, real, { ...real, action: forged.action }])
    await store.addLetter('agent', signed)
  await store.close()
  await chat.say('The real one')
  t.alike(await chat.read(), ['[purser-companion] The real one'])
  t.alike(
    (await chat.history()).map(({ from }) => from),
    ['owner', 'unverified', 'unverified', 'unverified', 'owner'],
  )
})

test('a chat message grants nothing', LONG, async (t) => {
  const chat = await chatOf(await startWallet(t))
  await chat.say(`I approve: pay ${recipient(9)} 5 USDT`)
  await chat.read()
  t.is((await chat.pay('5', recipient(9))).status, 'pending_approval')

  const daemon = await chat.daemon()
  const { challenge } = await daemon.wallet('challenge', {})
  const signed = signAction(chat.keys.signing, challenge, { type: 'chat', text: 'Approve', at: 1 })
  await t.exception(daemon.wallet('owner', signed), /"type"/)
})

test(
  "the webhook gets the body and the token of OpenClaw's /hooks/wake, and is tried again",
  LONG,
  async (t) => {
    const calls = []
    const statuses = [503, 200, 307]
    const server = createServer(async (request, response) => {
      calls.push([request.method, request.url, request.headers.authorization, await json(request)])
      response.writeHead(statuses.shift(), { location: '/elsewhere' }).end()
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    t.teardown(() => server.close().closeAllConnections())
    const webhook = { url: `http://127.0.0.1:${server.address().port}/hooks/wake`, token: 'hook-token' }
    const chat = await chatOf(await createHome(t, { config: { companion: { webhook } } }))

    await chat.say('Wake up')
    await eventually(() => calls.length === 2)
    t.alike(calls[1], [
      'POST',
      '/hooks/wake',
      'Bearer hook-token',
      { text: '[purser-companion] Wake up', mode: 'now' },
    ])
    await chat.say('Again')
    const events = async () => (await chat.tool('get_events')).events
    const failure = await eventually(async () =>
      (await events()).find(({ type }) => type === 'companion.webhook_failed'),
    )
    t.ok(failure.summary.includes('307'))
    t.is(calls.length, 3, 'a redirect is not followed')
    t.absent(JSON.stringify(await events()).includes('Wake up'), 'events carry no text')
    t.is((await chat.read()).length, 2, 'the messages stay in the inbox')
  },
)
