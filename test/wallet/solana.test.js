import 'bare-node-runtime/global'
import test from 'brittle'
import { HOUR } from '../../shared/time.ts'
import { openHistory } from '../../wallet/families/solana/history.ts' with {
  imports: 'bare-node-runtime/imports',
}
import { watchHorizons } from '../../wallet/families/solana/horizons.ts' with {
  imports: 'bare-node-runtime/imports',
}

test('no two attempts own one signature', async (t) => {
  const stored = new Map()
  const store = { get: async (key) => stored.get(key), put: stored.set.bind(stored), scan: async () => [] }
  const open = () => openHistory({ wallet: { store }, prefix: '' })
  await (await open()).own('one')
  const restarted = await open()
  await t.exception(restarted.own('one'), /very transaction/)
  await t.execution(restarted.own('another'))
})

test('a fast clock delays a proof of expiry for a while, and a stale horizon hastens none', (t) => {
  let now = 100 * HOUR
  const clock = { now: () => now, elapsed: () => 0 }
  const { isPassed } = watchHorizons({ wallet: { clock }, nodes: { each: [] } }, { lastValidHeight: 10_000 })
  const timeMs = 50 * HOUR
  t.absent(isPassed({ height: 10_200, timeMs }, 10_000))
  t.ok(isPassed({ height: 14_501, timeMs }, 10_000), 'until half an hour of blocks has passed')
  t.absent(isPassed({ height: 9800, timeMs }, 150), 'a horizon never stands alone')
  now = timeMs
  t.ok(isPassed({ height: 10_200, timeMs }, 10_000), 'or until the clock is set right')
})
