import { hasCode, messageOf } from '../../shared/errors.ts'
import type { Handlers } from '../../shared/messages/api.ts'
import { walletApi } from '../../shared/messages/wallet-api.ts'
import type { Store } from '../../shared/store/store.ts'
import { altered } from '../../shared/store/verified-core.ts'
import { readKnownBalances } from '../core/known-balances.ts'
import { readKnownRecipients } from '../core/known-recipients.ts'
import { readAgents } from '../owner/agents.ts'
import { readVersions } from '../owner/policy-versions.ts'
import { readHistory, readStrategies } from '../owner/strategies.ts'
import { readEntries } from '../store/journal.ts'
import type { Storage } from '../store/storage.ts'

const { sealed, policyHistory, journal, verify, agents, strategies, strategyHistory, knownBalances } =
  walletApi
export const recordsApi = {
  sealed,
  policyHistory,
  journal,
  verify,
  agents,
  strategies,
  strategyHistory,
  knownBalances,
  knownRecipients: walletApi.knownRecipients,
}

/** The reads that need no key, and so are the same whether the wallet is locked or not. */
export function recordHandlers(storage: () => Promise<Storage | undefined>): Handlers<typeof recordsApi> {
  async function read<T>(from: (store: Store) => Promise<T[]>): Promise<T[]> {
    const opened = await storage()
    return opened ? from(opened.store) : []
  }

  return {
    async sealed({ version }) {
      const [sealed] = await read((store) =>
        readVersions(store, { limit: 1, before: version && version + 1 }),
      )
      return { sealed: version === undefined || sealed?.version === version ? sealed : undefined }
    },
    async policyHistory(page) {
      const versions = await read((store) => readVersions(store, page))
      return { versions: versions.map(({ version, sealedAt }) => ({ version, sealedAt })) }
    },
    journal: async (page) => ({ entries: await read((store) => readEntries(store, page)) }),
    knownRecipients: async () => ({ addresses: await read(readKnownRecipients) }),
    agents: async () => ({ agents: await read(readAgents) }),
    strategies: async () => ({ strategies: await read(readStrategies) }),
    strategyHistory: async () => ({ history: await read(readHistory) }),
    knownBalances: async () => ({ balances: await read(readKnownBalances) }),
    async verify() {
      try {
        const opened = await storage()
        if (opened?.truncated) throw altered('the journal is shorter than it was')
        await opened?.store.verify()
        const [last] = await read((store) => readEntries(store, { limit: 1 }))
        if (opened && !last) throw altered('the journal is empty')
        return { ok: true, entries: last?.seq ?? 0 }
      } catch (error) {
        if (hasCode(error, 'store_unavailable', 'newer_format')) throw error
        return { ok: false, entries: 0, problem: messageOf(error) }
      }
    },
  }
}
