import { PurserError } from '../../../shared/errors.ts'
import type { Feature, Host, Tracer } from '../../daemon/feature.ts'
import type { Swarm } from '../../daemon/swarm.ts'
import { sendError } from '../../daemon/web.ts'
import type { Market } from './market.ts'
import { marketReads } from './read-tools.ts'
import { marketTrades } from './trade-tools.ts'

export interface MarketFeature extends Feature {
  /** Fails with "swarm_off" while the marketplace is off. */
  market(): Promise<Market>
}

export function marketFeature(host: Host, tracer: Tracer, swarm: Swarm): MarketFeature {
  const wanted = (): boolean => host.config().swarm.enabled
  let loading: Promise<Market> | undefined
  let loaded: Market | undefined

  async function load(): Promise<Market> {
    loading ??= import('./market.ts').then(({ openMarket }) => openMarket(host, tracer, swarm))
    loaded = await loading
    return loaded
  }

  async function market(): Promise<Market> {
    if (!wanted())
      throw new PurserError('swarm_off', 'The marketplace is off.', 'The owner runs `purser market on`.')
    const opened = await load()
    await opened.ready()
    return opened
  }

  swarm.attach({
    prefix: 'market/',
    wanted,
    start: async (request) => (await load()).start(request),
    handle: (method, params) => loaded?.hear(method, params),
  })

  return {
    market,
    tools: [...marketReads(host, tracer, market), ...marketTrades(market)],
    http(request, response) {
      if (!/^\/board\/?(\?|$)/.test(request.url ?? '')) return false
      import('./board-page.ts')
        .then(({ serveBoard }) => serveBoard(request, response, wanted() ? market : undefined))
        .catch((error) => sendError(response, error))
      return true
    },
    close: async () => loaded?.close(),
  }
}
