import { UriTemplate } from '@modelcontextprotocol/sdk/shared/uriTemplate.js'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import {
  errorFrame,
  type Frame,
  frameOf,
  type Id,
  type Message,
  unknownMethod,
} from '../../../shared/messages/link.ts'
import {
  ACKNOWLEDGED,
  checkEnvelope,
  completed,
  DISCOVER,
  envelopeOf,
  isModern,
  LISTEN,
  MODERN_REVISION,
  offersModern,
  onSubscription,
} from '../../../shared/messages/mcp.ts'
import { field, isObject } from '../../../shared/schema.ts'
import { quote } from '../../../shared/wording/text.ts'
import { VERSION } from '../../home/install.ts'
import { nameOffers, type Offer } from './catalog.ts'
import { warn } from './checkpoint.ts'
import { edited, written } from './exact.ts'
import { type Member, openMember } from './member.ts'
import type { Connect } from './peer.ts'

const SERVER_INFO = { name: 'purser-gate', version: VERSION }

/** Each list: the capability that offers it, its key in the result, and the key that names an item. */
const LISTS = {
  'tools/list': { capability: 'tools', key: 'tools', by: 'name' },
  'prompts/list': { capability: 'prompts', key: 'prompts', by: 'name' },
  'resources/list': { capability: 'resources', key: 'resources', by: 'uri' },
  'resources/templates/list': { capability: 'resources', key: 'resourceTemplates', by: 'uriTemplate' },
  'tasks/list': { capability: 'tasks', key: 'tasks', by: 'taskId' },
}
type List = keyof typeof LISTS
const isList = (method: string): method is List => Object.hasOwn(LISTS, method)

/** Capabilities joined: whatever one server can do, the gate can. */
function union(a: unknown, b: unknown): unknown {
  if (!isObject(a) || !isObject(b)) return a || (b ?? a)
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((key) => [key, union(field(a, key), field(b, key))]),
  )
}

const joined = (greetings: unknown[]): object => ({
  capabilities: greetings.map((greeting) => field(greeting, 'capabilities')).reduce(union, {}),
  instructions:
    greetings.flatMap((greeting) => field(greeting, 'instructions') ?? []).join('\n\n') || undefined,
})

/** Several servers as one. Requests keep their ids, and each goes to the server that offered what it names. */
export function router(upstreams: readonly { id: string; connect: Connect }[]): Connect {
  return (client) => {
    const routes = new Map(Object.keys(LISTS).map((list) => [list, new Map<string, Offer<Member>>()]))
    /** The client's open requests, with the server that has each once that is known. */
    const working = new Map<string, Member | undefined>()
    /** The servers' open requests, by the id that the client was given. */
    const asking = new Map<Id, { member: Member; id: Id }>()
    /** The client's subscriptions, each of which is passed to every server. */
    const listening = new Set<string>()
    let lastId = 0

    function receive(member: Member, frame: Frame): void {
      const { id, method, params, result } = frame.message
      if (method === ACKNOWLEDGED || (method === undefined && listening.has(String(id)))) return
      if (method === undefined) {
        const task = field(field(result, 'task') ?? result, 'taskId')
        if (typeof task === 'string') routes.get('tasks/list')?.set(task, { server: member, name: task })
        working.delete(String(id))
        client.receive(frame)
      } else if (id != null) {
        asking.set(++lastId, { member, id })
        client.receive(edited(frame, ['id'], lastId))
      } else if (method === 'notifications/cancelled') {
        const cancelled = field(params, 'requestId')
        const [requestId] = [...asking].find(([, ask]) => ask.member === member && ask.id === cancelled) ?? []
        if (requestId !== undefined && asking.delete(requestId))
          client.receive(edited(frame, ['params', 'requestId'], requestId))
      } else client.receive(frame)
    }

    const members: Member[] = upstreams.map(({ id, connect }) =>
      openMember(id, connect, receive, (error) => {
        if (error) warn(messageOf(error))
        if (members.every((member) => member.ended)) client.ended(error)
      }),
    )
    const offering = (capability: string): Member[] =>
      members.filter(({ ended, greeting }) => !ended && field(field(greeting, 'capabilities'), capability))

    /** One server's failure is reported, and leaves the others in service. */
    async function fromEach<T>(servers: Member[], work: (member: Member) => Promise<T>): Promise<T[]> {
      const outcomes = await Promise.allSettled(servers.map(work))
      const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []))
      if (failures.length > 0 && failures.length === servers.length) throw failures[0]
      for (const failure of failures) warn(messageOf(failure))
      return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []))
    }

    async function initialize(params: unknown): Promise<object> {
      const greetings = await fromEach(members, (member) => member.greet('initialize', params))
      const [protocolVersion] = greetings.map((greeting) => field(greeting, 'protocolVersion')).sort()
      return { protocolVersion, serverInfo: SERVER_INFO, ...joined(greetings) }
    }

    /** Fails unless every server that answers speaks the modern revision. The client then falls back to `initialize`. */
    async function discover(params: unknown): Promise<object> {
      const greetings = await fromEach(members, (member) =>
        member.greet(DISCOVER, envelopeOf(params)).catch((error) => {
          if (member.ended) throw error
        }),
      )
      if (!greetings.every(offersModern)) throw unknownMethod(DISCOVER)
      return { supportedVersions: [MODERN_REVISION], ...joined(greetings) }
    }

    function subscribe(frame: Frame, id: Id): void {
      const notifications = field(frame.message.params, 'notifications')
      listening.add(String(id))
      client.receive(frameOf({ method: ACKNOWLEDGED, params: onSubscription(id, { notifications }) }))
      for (const member of members) member.send(frame)
    }

    async function list(method: List, params: unknown): Promise<object> {
      const { capability, key, by } = LISTS[method]
      const known = routes.get(method) ?? new Map()
      const pages = await fromEach(offering(capability), async (server) =>
        (await server.list(method, key, envelopeOf(params))).map((item) => ({
          server,
          item,
          name: String(field(item, by)),
        })),
      )
      const offers = pages.flat()
      if (by !== 'name') {
        for (const offer of offers) if (!known.has(offer.name)) known.set(offer.name, offer)
        return { [key]: offers.map(({ item }) => item) }
      }
      const names = nameOffers(offers, known)
      return { [key]: offers.map(({ item }, at) => Object.assign({}, item, { name: names[at] })) }
    }

    /** A client may name something that it listed in an earlier session. */
    async function find(method: List, name: string, params: unknown): Promise<Offer<Member> | undefined> {
      if (!routes.get(method)?.has(name)) await list(method, params)
      return routes.get(method)?.get(name)
    }

    async function named(method: List, name: unknown, params: unknown): Promise<Offer<Member>> {
      const offer = await find(method, String(name), params)
      if (offer) return offer
      const message = `No server offers ${quote(String(name))}.`
      throw new PurserError('invalid_request', message, `Use one from ${method}.`)
    }

    async function holderOf(uri: string, params: unknown): Promise<Member> {
      const [first, second] = offering('resources')
      if (!first) throw unknownMethod('resources/read')
      if (!second) return first
      const exact =
        (await find('resources/list', uri, params)) ?? (await find('resources/templates/list', uri, params))
      const templates = [...(routes.get('resources/templates/list')?.values() ?? [])]
      return (exact ?? templates.find(({ name }) => new UriTemplate(name).match(uri)))?.server ?? first
    }

    async function destination(frame: Frame, method: string): Promise<[Member, Frame]> {
      const { params } = frame.message
      const ref = field(params, 'ref')
      if (method === 'tools/call' || method === 'prompts/get') {
        const given = field(params, 'name')
        const { server, name } = await named(
          method === 'tools/call' ? 'tools/list' : 'prompts/list',
          given,
          params,
        )
        return [server, name === given ? frame : edited(frame, ['params', 'name'], name)]
      }
      if (field(ref, 'type') === 'ref/prompt') {
        const { server, name } = await named('prompts/list', field(ref, 'name'), params)
        return [server, edited(frame, ['params', 'ref', 'name'], name)]
      }
      if (method.startsWith('tasks/'))
        return [(await named('tasks/list', field(params, 'taskId'), params)).server, frame]
      const uri = field(ref ?? params, 'uri')
      if (typeof uri === 'string') return [await holderOf(uri, params), frame]
      throw unknownMethod(method)
    }

    function ownAnswer({ method = '', params }: Message): Promise<object> | undefined {
      if (method === 'initialize') return initialize(params)
      if (method === 'ping') return Promise.resolve({})
      if (method === DISCOVER) return discover(params)
      if (isList(method)) return list(method, params)
      if (method !== 'logging/setLevel') return undefined
      return fromEach(offering('logging'), (member) => member.request(method, params)).then(() => ({}))
    }

    async function serve(frame: Frame, id: Id, method: string): Promise<void> {
      working.set(String(id), undefined)
      const { params } = frame.message
      const modern = isModern(params)
      if (modern) checkEnvelope(params)
      // A modern client need not have asked what the servers offer.
      if (modern && method !== DISCOVER && !members.some(({ greeting }) => greeting)) await discover(params)
      if (method === LISTEN) return working.delete(String(id)) ? subscribe(frame, id) : undefined
      const answer = ownAnswer(frame.message)
      if (answer) {
        const result = modern ? completed(method, await answer, SERVER_INFO) : await answer
        if (working.delete(String(id))) client.receive(written({ id, result }))
        return
      }
      const [member, routed] = await destination(frame, method)
      if (!working.has(String(id))) return
      working.set(String(id), member)
      member.send(routed)
    }

    return {
      send(frame) {
        const { id, method, params } = frame.message
        if (method !== undefined && id != null) {
          serve(frame, id, method).catch(
            (error) => working.delete(String(id)) && client.receive(errorFrame(id, error)),
          )
        } else if (id != null) {
          const ask = asking.get(id)
          asking.delete(id)
          ask?.member.send(edited(frame, ['id'], ask.id))
        } else if (method === 'notifications/cancelled') {
          const cancelled = String(field(params, 'requestId'))
          const holders = listening.delete(cancelled) ? members : [working.get(cancelled)]
          for (const member of holders) member?.send(frame)
          working.delete(cancelled)
        } else for (const member of members) if (member.greeting) member.send(frame)
      },
      close: async () => void (await Promise.all(members.map((member) => member.close()))),
    }
  }
}
