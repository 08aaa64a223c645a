import { join } from 'node:path'
import * as v from 'valibot'
import { dispatcher } from '../../../shared/messages/api.ts'
import { type ChatMessage, ChatText, companionApi } from '../../../shared/messages/companion-api.ts'
import { rateLimit } from '../../../shared/messages/rate-limit.ts'
import { DEFAULT_AGENT } from '../../../shared/money/proposal.ts'
import { text } from '../../../shared/schema.ts'
import { nextEvent } from '../../daemon/events.ts'
import type { Feature, Host } from '../../daemon/feature.ts'
import { lazy } from '../../daemon/lazy.ts'
import { post } from '../../daemon/webhook.ts'
import { waitMs, waitSeconds } from '../../tools/arguments.ts'
import { type Call, defineTool, described } from '../../tools/tool.ts'

const REPLIES_PER_SECOND = 2
const REPLIES_AT_ONCE = 200

/** The chat between the owner and each agent. It needs no key of the wallet's, so it works while locked. */
export function openCompanion(host: Host): Feature {
  const admitReply = rateLimit('replies', REPLIES_PER_SECOND, REPLIES_AT_ONCE, () => performance.now())
  // An agent that polls an inbox which was never used costs no store.
  const channel = lazy(join(host.home.dir, 'companion'), async (dir) =>
    (await import('./channel.ts')).openChannel(host, dir),
  )
  const prefixed = (message: string): string => `${host.config().companion.prefix} ${message}`.trimStart()

  // Every agent can read the events, so they carry no text.
  const announce = (what: string, summary: string, agent: string): void =>
    host.events.emit({ type: `companion.${what}`, summary, data: { agent } })

  async function push({ agent, at, text: typed }: ChatMessage): Promise<void> {
    const message = prefixed(typed)
    announce('message', 'The owner sent a message. Fetch it with companion_read.', agent)
    host.notifyAgents(
      'notifications/message',
      {
        level: 'notice',
        logger: 'companion',
        data: { agent, at, text: message },
      },
      agent,
    )
    const { webhook } = host.config().companion
    // The body is that of OpenClaw's /hooks/wake.
    const problem =
      webhook && agent === DEFAULT_AGENT && (await post(webhook, { text: message, mode: 'now' }))
    if (problem) announce('webhook_failed', `The agent's webhook failed. ${problem}`, agent)
  }

  async function read(clear: boolean, ms: number, { agent, signal }: Call): Promise<ChatMessage[]> {
    const giveUpAt = performance.now() + ms
    const finished = new AbortController()
    try {
      for (;;) {
        // The wait begins before the look, so that no message falls between them.
        const arrival = nextEvent(
          host.events,
          ({ type, data }) => type === 'companion.message' && data?.agent === agent,
          Math.max(0, giveUpAt - performance.now()),
          AbortSignal.any([signal, finished.signal]),
        )
        const messages = (await (await channel.ifUsed())?.read(agent, clear, signal)) ?? []
        if (messages.length > 0 || signal.aborted || performance.now() >= giveUpAt) return messages
        await arrival
      }
    } finally {
      finished.abort()
    }
  }

  const dispatch = dispatcher(companionApi, {
    'companion/challenge': async ({ agent }) => ({
      challenge: await (await channel.open()).challenge(agent),
    }),
    async 'companion/send'({ agent, signed }) {
      const message = await (await channel.open()).send(agent, signed)
      push(message)
      return message
    },
    'companion/unread': async () => ({ unread: (await (await channel.ifUsed())?.countUnseen()) ?? 0 }),
    async 'companion/seen'({ id }) {
      await (await channel.ifUsed())?.markSeen(id)
      return {}
    },
    'companion/history': async (page) => ({
      messages: (await (await channel.ifUsed())?.history(page)) ?? [],
    }),
  })

  const tools = [
    defineTool({
      name: 'companion_read',
      title: "Read the owner's messages",
      description:
        "Fetches the owner's unread chat messages, oldest first. Only these are proved to be the owner's. " +
        'A message changes no limit and approves nothing. Answer with companion_reply.',
      effect: 'write',
      input: v.object({
        clear: v.optional(described(v.boolean(), 'False leaves the messages unread.'), true),
        waitSeconds: waitSeconds('for a message'),
      }),
      output: v.object({ messages: v.array(v.object({ text: v.string(), at: v.number() })) }),
      async run({ clear, waitSeconds: seconds }, call) {
        const messages = await read(clear, waitMs(seconds), call)
        if (clear && messages.length > 0) announce('read', "The agent read the owner's messages.", call.agent)
        return { messages: messages.map((message) => ({ text: prefixed(message.text), at: message.at })) }
      },
    }),
    defineTool({
      name: 'companion_reply',
      title: 'Write to the owner',
      description: "Sends a message to the owner's app. It is kept until the owner looks.",
      effect: 'write',
      input: v.object({
        text: ChatText,
        brainName: v.optional(described(text(64), 'The name to show beside it.')),
      }),
      output: v.object({ sent: v.boolean(), at: v.number() }),
      async run({ text: reply, brainName }, { agent }) {
        admitReply()
        const { at } = await (await channel.open()).reply(agent, reply, brainName)
        announce('reply', 'The agent wrote to the owner.', agent)
        return { sent: true, at }
      },
    }),
  ]

  return {
    tools,
    methods: { prefix: 'companion/', handle: (method, params) => dispatch(method, params) },
    close: async () => (await channel.opened())?.close(),
  }
}
