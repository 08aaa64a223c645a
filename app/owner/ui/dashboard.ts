import { existsSync } from 'node:fs'
import type * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { walletApi } from '../../../shared/messages/wallet-api.ts'
import { parse } from '../../../shared/schema.ts'
import type { Home } from '../../home/home.ts'
import { agentToken } from '../../home/token.ts'
import { needsBackup } from '../phrase-backup.ts'
import { isRead } from './reads.ts'
import { hasToken, serveSite } from './site.ts'
import { openWatch } from './watch.ts'

/** A node's URL often holds the owner's API key, and the webhook would let an agent forge alerts. */
function withoutNodes(answer: unknown): v.InferOutput<typeof walletApi.sealed.result> {
  const result = parse(walletApi.sealed.result, answer)
  for (const chain of result.sealed?.settings.chains ?? []) chain.rpc = []
  delete result.sealed?.settings.alerts
  return result
}

/** The app as the daemon serves it: for the agent's token, and only to read. */
export function openDashboard(home: Home): ReturnType<typeof serveSite> {
  const watch = openWatch(home, () => ({
    dashboard: true,
    paired: false,
    setUp: existsSync(home.vault),
    needsBackup: needsBackup(home),
  }))
  return serveSite({
    watch,
    authenticate(request) {
      if (hasToken(request, agentToken(home))) return
      throw new PurserError('unauthorized', "This needs the agent's token.", '`purser token` prints it.')
    },
    async call(method, params) {
      const daemon = await watch.daemon()
      if (!(await isRead(daemon, method, params))) {
        throw new PurserError('forbidden', 'The dashboard can only read.', 'To act, run `purser app`.')
      }
      const answer = await daemon.link.request(method, params)
      return method === 'wallet/sealed' ? withoutNodes(answer) : answer
    },
  })
}
