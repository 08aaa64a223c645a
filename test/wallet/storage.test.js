import fs from 'bare-fs'
import test from 'brittle'
import Corestore from 'corestore'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { openStore, ordered } from '../../shared/store/store.ts'
import { alterStore } from '../support/tamper.js'

const keys = crypto.keyPair()

async function open(dir, options) {
  const corestore = new Corestore(dir, { allowBackup: true })
  const counts = { syncs: 0 }
  const sync = async () => void counts.syncs++
  const store = await openStore(corestore, { keys, sync, onFailure() {}, ...options })
  return { store, counts, close: () => corestore.close() }
}

async function filled(t) {
  const dir = await t.tmp()
  const { store, close } = await open(dir)
  for (let n = 0; n < 300; n++) store.put(`n/${ordered(n)}`, `value ${n};`)
  await store.commit()
  await close()
  return dir
}

test('what is staged together is one write, however long the job takes and even if it fails', async (t) => {
  const { store, counts, close } = await open(await t.tmp())
  t.teardown(close, { order: -1 })
  await store.together(async () => {
    store.put('nonce', 1)
    await new Promise((resolve) => setTimeout(resolve, 50))
    store.put('record', 1)
  })
  await store.commit()
  t.is(counts.syncs, 1)
  await t.exception(store.together(async () => Promise.reject(store.put('nonce', 2) ?? new Error('No'))))
  await store.commit()
  t.is(counts.syncs, 2)
})

test('staged writes are seen at once, and concurrent commits share one sync', async (t) => {
  const { store, counts, close } = await open(await t.tmp())
  t.teardown(close, { order: -1 })
  const commits = [1, 2, 3].map((n) => {
    store.put(`key ${n}`, n)
    return store.commit()
  })
  t.is(await store.get('key 2', v.number()), 2)
  await Promise.all(commits)
  t.is(counts.syncs, 1)
  store.put('key 2', undefined)
  t.alike(await store.scan({ prefix: 'key ', reverse: true }, v.number()), [
    ['3', 3],
    ['1', 1],
  ])
})

test('the public key reads and verifies, and the secret key is never written to disk', async (t) => {
  const dir = await filled(t)
  for (const name of fs.readdirSync(`${dir}/db`)) {
    t.absent(fs.readFileSync(`${dir}/db/${name}`).includes(keys.secretKey.subarray(0, 32)), name)
  }
  const { store, close } = await open(dir, { keys: { publicKey: keys.publicKey } })
  t.teardown(close, { order: -1 })
  t.is(await store.get(`n/${ordered(123)}`, v.string()), 'value 123;')
  await t.execution(store.verify())
  store.put('forged', true)
  await t.exception(store.commit())
})

test('an altered record is caught when it is read, and by verify', async (t) => {
  const dir = await filled(t)
  t.is(await alterStore(dir, 'value 123;', 'value 321;'), 1)
  const { store, close } = await open(dir)
  t.teardown(close, { order: -1 })
  await t.exception(store.get(`n/${ordered(123)}`, v.string()), /not the one that was signed/)
  await t.exception(store.verify(), /not the one that was signed/)
})

test('after a failed sync nothing more is reported as written', async (t) => {
  const failures = []
  const sync = () => Promise.reject(new Error('No space left'))
  const { store, close } = await open(await t.tmp(), {
    sync,
    onFailure: (error) => failures.push(error.code),
  })
  t.teardown(close, { order: -1 })
  for (const key of ['first', 'second']) {
    store.put(key, true)
    await t.exception(store.commit(), /disk is full \(No space left\)/)
  }
  t.is(failures[0], 'store_unavailable')
})
