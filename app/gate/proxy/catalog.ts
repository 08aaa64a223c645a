import { digestOf } from '../../../shared/store/digest.ts'

// Models take names of up to 64 characters, and clients put their own prefix in front.
const MAX_NAME = 40
const PLAIN = new RegExp(`^[\\w-]{1,${MAX_NAME}}$`)

/** A name of plain characters that depends on nothing but the server's id and its own name for the thing. */
function qualified(server: string, name: string): string {
  const joined = `${server}__${name}`
  if (PLAIN.test(joined) && !server.includes('_')) return joined
  const plain = (text: string): string => text.replace(/[^\w-]/g, '_')
  const start = `${plain(server).slice(0, 10)}__`
  return `${start}${plain(name).slice(start.length + 7 - MAX_NAME)}_${digestOf([server, name]).slice(0, 6)}`
}

export interface Offer<Server> {
  server: Server
  name: string
}

/**
 * Gives each tool or prompt of several servers one name. It keeps its own where that is plain and no other
 * server uses it. `routes` is only added to: a name that a client has seen never passes to another server.
 */
export function nameOffers<Server extends { id: string }>(
  offers: readonly Offer<Server>[],
  routes: Map<string, Offer<Server>>,
): string[] {
  const uses = new Map<string, number>()
  for (const { server, name } of offers) {
    for (const each of [name, qualified(server.id, name)]) uses.set(each, (uses.get(each) ?? 0) + 1)
  }
  return offers.map((offer) => {
    const { server, name } = offer
    const isFree = (candidate: string): boolean => {
      const holder = routes.get(candidate) ?? offer
      return holder.server === server && holder.name === name
    }
    const own = PLAIN.test(name) && uses.get(name) === 1 ? [name] : []
    const chosen = [...own, qualified(server.id, name)].find(isFree) ?? qualified(`${server.id}_`, name)
    routes.set(chosen, offer)
    return chosen
  })
}
