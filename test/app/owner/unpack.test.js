import { randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import test from 'brittle'
import { create } from 'tar'
import { unpack } from '../../../app/owner/backup/backup.ts'

const NAMES = ['a', 'd/b', 'd/e/c', 'd/f', 'g', 'h']
const SIZES = [0, 100, 20_000, 70_000, 300_000]

/** In the pieces that a backup has, with its empty last one, and with a read of the disk before each. */
async function* piecesOf(cwd) {
  const pieces = []
  for await (const piece of create({ cwd, gzip: { level: 1 } }, ['./a', './d', './g', './h']))
    pieces.push(piece)
  for (const piece of [...pieces, Buffer.alloc(0)]) yield await stat(cwd).then(() => piece)
}

test('a backup is unpacked whole, wherever its pieces end', async (t) => {
  const [from, to] = [await t.tmp(), await t.tmp()]
  mkdirSync(join(from, 'd/e'), { recursive: true })
  for (let round = 0; round < 50; round++) {
    for (const [at, name] of NAMES.entries())
      writeFileSync(
        join(from, name),
        randomBytes(SIZES[((round + 1) * (at + 1) + (round >> 2)) % SIZES.length]),
      )
    await unpack(piecesOf(from), to)
    t.ok(NAMES.every((name) => readFileSync(join(from, name)).equals(readFileSync(join(to, name)))))
  }
})

test('what cannot be written fails the unpacking', async (t) => {
  const [from, to] = [await t.tmp(), await t.tmp()]
  mkdirSync(join(from, 'd/e'), { recursive: true })
  for (const name of NAMES) writeFileSync(join(from, name), 'text')
  mkdirSync(join(to, 'g/in-the-way'), { recursive: true })
  await t.exception(unpack(piecesOf(from), to))
})
