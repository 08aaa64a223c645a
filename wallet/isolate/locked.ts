import { dispatcher } from '../../shared/messages/api.ts'
import type { Handler } from '../../shared/messages/link.ts'
import { type WalletState, walletApi } from '../../shared/messages/wallet-api.ts'
import { locked, notInitialized } from '../../shared/store/vault-file.ts'
import { readProposal } from '../core/batches.ts'
import { readCounts, readRecord } from '../core/proposals.ts'
import { ownersOf, readDevices } from '../owner/devices.ts'
import { readPhones } from '../owner/phones.ts'
import { readVersions } from '../owner/policy-versions.ts'
import { readSuspended } from '../owner/suspended.ts'
import { hasFreezeFile, ON_REQUEST, storedFreeze, writeFreezeFile } from '../store/freeze.ts'
import { readLength } from '../store/journal.ts'
import { type OpenStorage, openStorage } from '../store/storage.ts'
import { readVault } from '../store/vault-file.ts'
import { recordHandlers, recordsApi } from './records.ts'
import type { Surroundings } from './surroundings.ts'

const { state, lock, freeze, proposal, approvals, devices } = walletApi
const open = { ...recordsApi, state, lock, freeze, proposal, approvals, devices }

/** Serves a locked wallet: its records can be read by the journal's public key, and it can be frozen. */
export function serveLocked({ home, exit }: Surroundings): {
  handle: Handler
  storage(): Promise<OpenStorage | undefined>
} {
  let opening: Promise<OpenStorage> | undefined

  async function storage(): Promise<OpenStorage | undefined> {
    const vault = opening ? undefined : readVault(home)
    if (vault)
      opening = openStorage(home, { keys: { publicKey: Buffer.from(vault.journal, 'hex') }, onFailure: exit })
    return opening
  }

  async function storedState(): Promise<Partial<WalletState>> {
    const store = (await storage())?.store
    if (!store) return {}
    const [[sealed], journalLength, proposals, frozenReason, suspended, phones] = await Promise.all([
      readVersions(store, { limit: 1 }),
      readLength(store),
      readCounts(store),
      storedFreeze(store),
      readSuspended(store, readVault(home)?.owner),
      readPhones(store, readVault(home)?.owner),
    ])
    return {
      policyVersion: sealed?.version,
      journalLength,
      proposals,
      frozenReason,
      suspended,
      phones: phones.length > 0 ? phones : undefined,
    }
  }
  let stored: Promise<Partial<WalletState>> | undefined

  function refuse(): never {
    throw readVault(home) ? locked() : notInitialized()
  }

  const dispatch = dispatcher(open, {
    ...recordHandlers(storage),
    async state() {
      const vault = readVault(home)
      // A damaged store must not hide the rest of the state. `verify` says what is wrong with it.
      if (vault) stored ??= storedState().catch(() => ({}))
      const known = await stored
      const frozenReason = known?.frozenReason ?? (hasFreezeFile(home) ? ON_REQUEST : undefined)
      return {
        initialized: vault !== undefined,
        hasWallet: vault?.recovery !== undefined,
        sandbox: vault?.sandbox ?? false,
        testnet: vault?.testnet ?? false,
        locked: true,
        journalLength: 0,
        proposals: {},
        chains: [],
        ...known,
        frozen: frozenReason !== undefined,
        frozenReason,
      }
    },
    lock: () => ({ ending: false }),
    freeze() {
      writeFreezeFile(home)
      return {}
    },
    async proposal({ id }) {
      const store = (await storage())?.store ?? refuse()
      return readProposal({ store, proposals: { find: (each) => readRecord(store, each) } }, id)
    },
    approvals: () => ({ approvals: [] }),
    async devices() {
      const owner = readVault(home)?.owner
      // A damaged store must not keep the passphrase from answering the gate.
      const paired = storage().then((opened) => readDevices(opened?.store, owner))
      return ownersOf(owner, await paired.catch(() => []))
    },
  })
  const handle: Handler = (method, params) =>
    Object.hasOwn(walletApi, method) && !Object.hasOwn(open, method) ? refuse() : dispatch(method, params)
  return { handle, storage }
}
