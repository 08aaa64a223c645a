import { PurserError } from '../../shared/errors.ts'
import type { Caller } from '../../shared/messages/api.ts'
import type { WalletApi } from '../../shared/messages/wallet-api.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import type { Home } from '../home/home.ts'
import { agentToken, tokenDigest } from '../home/token.ts'

/** Gives the name of the agent behind a connection. It is asked at each call, so a revocation holds at once. */
export type Who = () => Promise<string>

export interface Callers {
  /** The name of the agent whose token this is. */
  authenticate(token: string): Promise<string>
  /** Reads the tokens again on next use. */
  forget(): void
}

export function createCallers(home: Home, wallet: Caller<WalletApi>): Callers {
  let names: Promise<Map<string, string>> | undefined

  async function read(): Promise<Map<string, string>> {
    const builtIn = tokenDigest(agentToken(home))
    const { agents } = await wallet('agents', {})
    const active = agents.filter(({ revokedAt, suspended }) => revokedAt === undefined && !suspended)
    return new Map([
      [builtIn, DEFAULT_AGENT],
      ...active.map((agent) => [agent.tokenDigest, agent.name] as const),
    ])
  }

  const forget = (): void => {
    names = undefined
  }
  return {
    forget,
    async authenticate(token) {
      if (!names) {
        names = read()
        names.catch(forget)
      }
      const name = (await names).get(tokenDigest(token))
      if (name !== undefined) return name
      const message = token
        ? 'The token is wrong, or was rotated, revoked or suspended.'
        : 'This needs a token.'
      throw new PurserError(
        'unauthorized',
        message,
        'Run `purser token` or `purser agent add NAME`, and send it as "Authorization: Bearer TOKEN".',
      )
    },
  }
}
