import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { watchSaves } from '../../../app/home/watch-saves.ts'
import { sleep } from '../../../shared/time.ts'
import { tempFolder } from '../../gate/support/gate.js'
import { eventually } from '../../support/purser.js'

async function watched(t, savingMs) {
  const file = join(tempFolder(t), 'config.json')
  const seen = []
  writeFileSync(file, 'a')
  t.teardown(watchSaves(file, () => seen.push(readFileSync(file, 'utf8')), savingMs))
  // The watch begins a moment later.
  await eventually(() => writeFileSync(file, 'before') || seen.length > 0)
  return { file, seen }
}

test('a file is not read while an editor has emptied it to save it', async (t) => {
  const { file, seen } = await watched(t, 60_000)
  await sleep(600)
  writeFileSync(file, '')
  await sleep(600)
  writeFileSync(file, 'after')
  await eventually(() => seen.includes('after'))
  t.absent(seen.includes(''))
})

test('a file that stays empty is read', async (t) => {
  const { file, seen } = await watched(t, 1)
  writeFileSync(file, '')
  t.ok(await eventually(() => seen.includes('')))
})
