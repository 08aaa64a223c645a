// Putting an x402 route on sale, or taking it off.
import * as v from 'valibot'
import type { Draft, Sealed } from '../../shared/config/sealed.ts'
import { resolveX402, x402Settings } from '../../shared/config/x402.ts'
import { PurserError } from '../../shared/errors.ts'
import { parse } from '../../shared/schema.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { quote } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { seal } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { setConfigKey } from './settings.ts'

const HINT = 'Nothing was changed.'

export interface RouteChange {
  base: Sealed
  draft: Draft
  /** Seals the draft, and writes the route to config.json so that the next seal keeps it. */
  apply(keys: OwnerKeys): Promise<void>
}

const parseX402 = (given: object) => parse(v.unwrap(x402Settings.x402), given, 'invalid_route', HINT)

/** In its old place, or else last. Undefined takes it out. */
function replaced<T>(routes: Record<string, T>, name: string, route: T | undefined): Record<string, T> {
  if (route !== undefined) return { ...routes, [name]: route }
  return Object.fromEntries(Object.entries(routes).filter(([each]) => each !== name))
}

/**
 * `given` has the keys of a route in config.json. The change starts from what is sealed, so it never seals
 * anything else that an agent wrote into the drafts.
 */
export async function changeRoute(
  home: Home,
  daemon: DaemonCalls,
  name: string,
  given?: object,
): Promise<RouteChange> {
  const { sealed: base } = await daemon.wallet('sealed', {})
  if (!base) throw notInitialized()
  const { text, policy, settings } = base
  const x402 = settings.x402 ?? { allowPrivateHosts: [], services: [] }
  const onSale = Object.fromEntries(x402.services.map((service) => [service.name, service]))
  if (!given && !Object.hasOwn(onSale, name))
    throw new PurserError('not_found', `No route named ${quote(name)} is for sale.`, HINT)

  const wanted = parseX402({ services: given ? { [name]: given } : {} })
  const invalid = (message: string) =>
    new PurserError('invalid_route', message.replace(/^"[^"]*": /, ''), HINT)
  const [service] = resolveX402(wanted, settings.chains, settings.presets ?? 1, invalid).services
  const services = Object.values(replaced(onSale, name, service))
  const draft = { text, policy, settings: { ...settings, x402: { ...x402, services } } }
  const inFile = () => readConfig(home.config).x402 ?? parseX402({})
  // A file that cannot be read is refused before anything is sealed.
  if (!isPaired(home)) inFile()

  return {
    base,
    draft,
    async apply(keys) {
      await asOwner(home, keys, (owner) => seal(owner, draft, base))
      if (isPaired(home)) return
      const file = inFile()
      await setConfigKey(home, 'x402', {
        ...file,
        services: replaced(file.services, name, wanted.services[name]),
      })
    },
  }
}
