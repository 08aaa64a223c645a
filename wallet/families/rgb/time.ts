// The node tells no block's time, and mostly shares this machine's clock. So where no other chain can bear
// the clock out, Bitcoin's height does.
import * as v from 'valibot'
import { MINUTE } from '../../../shared/time.ts'
import { hasBlockTimes } from '../nodes.ts'
import { ask, type Rgb } from './node.ts'

/** A little over the average, so that a slow hour is made up for. */
const BLOCK_MS = 11 * MINUTE

const Mark = v.object({ height: v.number(), time: v.number() })

/** Tells the clock the machine's time, as far as the blocks since the last mark account for it. */
export async function proveTime(rgb: Rgb): Promise<void> {
  const { wallet, chain } = rgb
  const { store, clock } = wallet
  if (hasBlockTimes(wallet)) return
  const key = `rgb/${chain.chainId}/time`
  const last = await store.get(key, Mark)
  if (last) clock.sawBlock(last.time)
  const height = Number((await ask(rgb, 'networkinfo')).height)
  if (last && height <= last.height) return
  const time = last
    ? Math.max(last.time, Math.min(clock.now(), last.time + (height - last.height) * BLOCK_MS))
    : clock.now()
  store.put(key, { height, time })
  clock.sawBlock(time)
}
