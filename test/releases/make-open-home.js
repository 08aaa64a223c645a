// Makes a release's second fixture: a home that was killed with work open, and its chain at that moment.
// `npm run fixtures` runs this once for each release.
import { writeFileSync } from 'node:fs'
import { create } from 'tar'
import * as v from 'valibot'
import { VERSION } from '../../app/home/install.ts'
import { DAY } from '../../shared/time.ts'
import { benchmark as withTeardown } from '../bench/measure.js'
import { copyBuild } from '../faults/build.js'
import { launch } from '../faults/daemon.js'
import { createHome, eventually, policyWith, ROOMY, recipient } from '../support/purser.js'
import { GOODS, SELLER, startWorld } from './open-work.js'

/** In the past, so that the test is known to pass long after the home was made. */
const OFFSET_MS = -100 * DAY
const LEFT_OUT = /(^|\/)(daemon\.(log|sock|lock)|LOG(\.old.*)?)$/

await withTeardown(async (t) => {
  let authorization
  const chain = await startWorld(t, Date.now() + OFFSET_MS, (payment) => {
    authorization = payment.payload
  })
  const { home, keys, address } = await createHome(t, {
    chains: [chain],
    config: { x402: { allowPrivateHosts: [SELLER] } },
    policy: policyWith([...ROOMY, 'type: max_unvouched_per_day, symbol: USDT, amount: 5']),
  })
  await chain.fund(address, { USDT: '100', XPL: '1' })
  const build = copyBuild(t)
  build.setClockOffset(OFFSET_MS)
  const running = launch({ build, home, keys })
  t.teardown(running.end, { order: -1 })
  const { daemon } = await running.ready
  const tool = (name, args) => daemon.tool(name, args, v.any())
  const pay = (amount, to) =>
    tool('propose_payment', { amount, to, symbol: 'USDT', chain: 'plasma', reason: 'Rent', confidence: 1 })

  await chain.rpc('evm_setAutomine', false)
  const [mined, dropped] = [await pay('5', recipient(0)), await pay('7', recipient(1))]
  const payments = ['1', '2'].map((amount) => ({ amount, to: recipient(2), symbol: 'USDT', chain: 'plasma' }))
  const batch = await tool('propose_batch', { payments, reason: 'Wages', confidence: 1 })
  const waiting = await pay('11', recipient(9))
  tool('x402_fetch', { url: GOODS }).catch(() => {})
  await eventually(() => authorization)
  await running.end()
  // While the wallet is down, the chain takes one payment and forgets the next, behind which the batch waits.
  await chain.rpc('anvil_dropTransaction', dropped.txHash)
  await chain.rpc('evm_mine')

  const path = `test/fixtures/open-homes/${VERSION}`
  const brief = ({ id, status, txHash }) => ({ id, status, txHash })
  const facts = {
    killedAt: Date.now() + OFFSET_MS,
    address,
    mined: brief(mined),
    dropped: brief(dropped),
    batch: batch.payments.map(brief),
    waiting: brief(waiting),
    signature: authorization.signature,
    chainState: await chain.rpc('anvil_dumpState', true),
  }
  writeFileSync(`${path}.json`, `${JSON.stringify(facts, null, 2)}\n`)
  const filter = (file) => !LEFT_OUT.test(file)
  await create({ file: `${path}.tar.gz`, cwd: home.dir, gzip: true, portable: true, filter }, ['.'])
})
