// Runs on Bare: `bare fill-journal.js HOME VAULT-KEY COUNT` repeats the home's last payment, long settled,
// until its journal has COUNT entries. Each copy has its own record, entries and idempotency key.
import 'bare-encoding/global'
import * as v from 'valibot'
import { ordered } from '../../shared/store/store.ts'
import { keyPairFor, openVault } from '../../wallet/keys/vault.ts'
import { readEntries } from '../../wallet/store/journal.ts'
import { openStorage } from '../../wallet/store/storage.ts'

const [home, vaultKey, count] = Bare.argv.slice(2)
const keys = keyPairFor(openVault(home, vaultKey), 'journal')
const { store, close } = await openStorage(home, { keys, onFailure: console.error })
const latest = await readEntries(store, { limit: 20 })
const models = latest
  .filter(({ proposal }) => proposal)
  .slice(0, 2)
  .reverse()
const record = await store.get(`proposal/${models[0].proposal.id}`, v.any())

for (let { seq } = latest[0]; seq < Number(count); ) {
  const id = `p_${ordered(seq)}`
  for (const model of models)
    store.put(`entry/${ordered(++seq)}`, { ...model, seq, proposal: { ...model.proposal, id } })
  store.put(`proposal/${id}`, { ...record, proposal: { ...record.proposal, id } })
  store.put(`key/${JSON.stringify(['agent', `invoice ${ordered(seq)}`])}`, id)
  if (seq % 1000 < 2) await store.commit()
}
await store.commit()
await close()
