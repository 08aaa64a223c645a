import { closeSync } from 'node:fs'
import { setImmediate as endOfTurn } from 'node:timers/promises'
import { hasCode } from '../../shared/errors.ts'
import { Entry } from '../../shared/messages/ledger.ts'
import { walletApi } from '../../shared/messages/wallet-api.ts'
import { parse } from '../../shared/schema.ts'
import type { Home } from '../home/home.ts'
import { spawnIsolate, TWO_WAY } from './isolate.ts'
import { superviseWorker } from './worker-process.ts'

/** These may have taken effect before a lost answer, and the next isolate's "locked" would say that they have not. */
const NOT_REPEATED = ['propose', 'proposeBatch', 'x402/authorize', 'x402/l402', 'owner', 'deny', 'withdraw']
/** Reads that agents poll. Equal ones share an answer, so that a flood of them does not hold up payments. */
const SHARED = ['policyStatus', 'balances']

export interface WalletProcess {
  request(method: string, params: unknown): Promise<unknown>
  pid(): number | null
  stop(): Promise<void>
}

interface Options {
  /** The pipe from the owner's client. The daemon passes it on to the first isolate without reading it. */
  ownerFd?: number
  onEntry(entry: Entry): void
  log(message: string): void
}

/** Keeps an isolate running. One that ends, as it does to lock, is followed by a locked one. */
export function superviseWallet(home: Home, { ownerFd, onEntry, log }: Options): WalletProcess {
  const worker = superviseWorker({
    spawn: (first) => spawnIsolate(home, { daemon: TWO_WAY, owner: first ? ownerFd : undefined }),
    handle: (_method, entry) => onEntry(parse(Entry, entry)),
    onCrash: (cause) => log(`The isolate ended with ${cause}. The wallet is locked.`),
    log,
  })
  if (ownerFd !== undefined) closeSync(ownerFd)

  async function request(
    method: string,
    params: unknown,
    again = !NOT_REPEATED.includes(method),
  ): Promise<unknown> {
    const { link, replaced, isEnding } = await worker.current()
    // An isolate that is locking could end before it answers, which would leave the outcome in doubt.
    if (isEnding() && !worker.stopping()) return replaced.then(() => request(method, params, again))
    try {
      const result = await link.request(method, params)
      if (method === 'lock' && parse(walletApi.lock.result, result).ending) await replaced
      return result
    } catch (error) {
      if (!again || worker.stopping() || !hasCode(error, 'connection_lost')) throw error
      await replaced
      return request(method, params, false)
    }
  }

  const unsent = new Map<string, Promise<unknown>>()

  /** A read joins only one that is not sent yet, so its answer is never older than its question. */
  function shared(method: string, params: unknown): Promise<unknown> {
    const key = JSON.stringify([method, params])
    const answer =
      unsent.get(key) ??
      endOfTurn().then(() => {
        unsent.delete(key)
        return request(method, params)
      })
    unsent.set(key, answer)
    return answer
  }

  return {
    request: (method, params) => (SHARED.includes(method) ? shared : request)(method, params),
    pid: worker.pid,
    stop: () => worker.stop('lock'),
  }
}
