// x402_search: the entries of the owner's directory, each with its price and what the policy would decide.
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import type { Found } from '../../../shared/x402/fetched.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import type { Call } from '../../tools/tool.ts'
import { findListed, type Listed } from './bazaar.ts'
import { traceOffers } from './offers.ts'
import type { Reach } from './reach.ts'
import { outgoingOf } from './request.ts'
import { offersIn } from './terms.ts'

/** It leaves the rest of a call's time for the chains. */
const DIRECTORY_MS = 20_000
const MAX_DESCRIPTION = 400
const MAX_INPUT = 600

interface Searcher {
  host: Host
  tracer: Tracer
  reach(): Promise<Reach>
}

type Seller = Found['sellers'][number]

async function judged(
  { host, tracer, reach }: Searcher,
  listed: Listed,
  agent: string,
): Promise<Pick<Seller, 'price' | 'payable' | 'decision' | 'note'>> {
  try {
    const offers = offersIn(listed, (await reach()).chains)
    const first = outgoingOf(listed)
    const traced = await traceOffers(tracer, offers, { first, url: first.url })
    const { decision, violations, action } = await host.wallet('x402/quote', { agent, offers: traced })
    const offered = action ?? offers[0]?.price
    return {
      price: offered && { amount: offered.amount, symbol: offered.symbol, chain: offered.chain },
      payable: decision !== 'block',
      decision,
      note: violations.map(({ message }) => message).join(' ') || undefined,
    }
  } catch (error) {
    if (!hasCode(error, 'unpayable')) throw error
    return { payable: false, note: messageOf(error) }
  }
}

/** An example that is too long, or too deep to be written out, is left out. */
function inputOf({ input }: Listed): string | undefined {
  try {
    const json = JSON.stringify(input)
    return json.length <= MAX_INPUT ? json : undefined
  } catch {
    return undefined
  }
}

export async function search(
  searcher: Searcher,
  wanted: { query: string; limit: number },
  { agent, signal }: Call,
): Promise<Found> {
  const { discovery } = await searcher.reach()
  if (!discovery) {
    throw new PurserError(
      'no_directory',
      'The owner has not chosen a directory of x402 sellers.',
      'The owner can set "x402.discovery" in config.json, such as to "https://api.cdp.coinbase.com/platform/v2/x402", and run `purser policy apply`.',
    )
  }
  const patience = AbortSignal.any([signal, AbortSignal.timeout(DIRECTORY_MS)])
  const { listed, complete } = await findListed(discovery, wanted, patience).catch(async (error) => {
    // It can quote the directory.
    await searcher.tracer.read('x402_search', messageOf(error))
    throw error
  })
  const sellers = await Promise.all(
    listed.map(async (each) => ({
      url: each.url,
      description: each.description.slice(0, MAX_DESCRIPTION) || undefined,
      input: inputOf(each),
      ...(await judged(searcher, each, agent)),
    })),
  )
  const read = sellers.flatMap(({ url, description, input, note }) => [url, description, input, note])
  if (sellers.length > 0) await searcher.tracer.read('x402_search', read.filter(Boolean).join('\n'))
  return {
    sellers,
    note: complete ? undefined : 'The directory has no search, and only its first entries were read.',
  }
}
