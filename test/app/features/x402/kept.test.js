import { readdirSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import * as v from 'valibot'
import { openKeptAnswers } from '../../../../app/features/x402/kept.ts'
import { HOUR } from '../../../../shared/time.ts'
import { eventually } from '../../../support/purser.js'

const Head = v.object({ request: v.string(), since: v.number(), status: v.number(), headers: v.object({}) })
const key = (n) => `${n}`.repeat(64)
const answer = (body) => ({ request: 'r', since: 1, status: 200, headers: {}, body: Buffer.from(body) })
const later = () => Date.now() + HOUR
const open = (folder, limits) =>
  openKeptAnswers(folder, Head, console.error, limits && { sweepMs: HOUR, ...limits })

test('a kept answer comes back byte for byte after a restart, until its time is over', async (t) => {
  const folder = await t.tmp()
  const first = open(folder)
  await first.keep(key(1), answer([10, 0, 255, 10]), later())
  await first.keep(key(2), answer('old'), Date.now() - HOUR)
  const second = open(folder)
  t.is(readdirSync(folder).length, 1)
  t.alike([await second.find(key(1)), await second.find(key(2))], [answer([10, 0, 255, 10]), undefined])
})

test('a full store gives up unpaid answers, and stops selling before it gives up a recent paid one', async (t) => {
  for (const most of [
    { answers: 2, bytes: 10_000 },
    { answers: 100, bytes: 2000 },
  ]) {
    const answers = open(await t.tmp(), { ...most, safeMs: HOUR })
    for (const n of [1, 2]) await answers.keep(key(n), answer('x'.repeat(1000)), later())
    await t.exception(answers.makeRoom(), /no room for more/)
    answers.markSpare(key(2), true)
    await answers.makeRoom()
    t.alike([(await answers.find(key(1))).status, await answers.find(key(2))], [200, undefined])
  }
})

test('a full store gives up its oldest answer that is past the safe time, also after a restart', async (t) => {
  const folder = await t.tmp()
  const [limits, until] = [{ answers: 3, bytes: 10_000, safeMs: HOUR }, later()]
  const first = open(folder, limits)
  for (const [n, hours] of [
    [1, 2],
    [2, 3],
    [3, 0],
  ]) {
    await first.keep(key(n), answer('x'), until)
    const keptAt = new Date(Date.now() - hours * HOUR)
    utimesSync(join(folder, `${key(n)}-${until}`), keptAt, keptAt)
  }
  const second = open(folder, limits)
  await second.makeRoom()
  t.alike(await Promise.all([1, 2, 3].map((n) => second.find(key(n)))), [answer('x'), undefined, answer('x')])
})

test('an answer that a newer version kept is refused', async (t) => {
  const folder = await t.tmp()
  writeFileSync(join(folder, `${key(1)}-${later()}`), '{"format":2}\n')
  await t.exception(open(folder).find(key(1)), /has format 2/)
})

test('an expired answer is removed though no buyer comes', async (t) => {
  const folder = await t.tmp()
  const answers = open(folder, { sweepMs: 20 })
  await answers.keep(key(1), answer('new'), later())
  await answers.keep(key(2), answer('old'), Date.now() - HOUR)
  await eventually(() => readdirSync(folder).length === 1)
  t.alike(await answers.find(key(1)), answer('new'))
})
