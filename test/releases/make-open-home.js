// Makes a release's second fixture: a home that was killed with work open, and its chain at that moment.
// Run once for each release, with the path of its built checkout:
// node --import tsx test/releases/make-open-home.js CHECKOUT
import { readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { create } from 'tar'
import * as v from 'valibot'
import { DAY } from '../../shared/time.ts'
import { benchmark as withTeardown } from '../bench/measure.js'
import { eventually, policyWith, ROOMY, recipient } from '../support/purser.js'
import { GOODS, SELLER, startWorld } from './open-work.js'

const checkout = resolve(process.argv[2])
const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'))
const { copyBuild } = await import(join(checkout, 'test/faults/build.js'))
const { launch } = await import(join(checkout, 'test/faults/daemon.js'))
const { createHome } = await import(join(checkout, 'test/support/purser.js'))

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
  const waiting = await pay('11', recipient(9))
  tool('x402_fetch', { url: GOODS }).catch(() => {})
  await eventually(() => authorization)
  await running.end()
  // While the wallet is down, the chain takes one payment and forgets the other.
  await chain.rpc('anvil_dropTransaction', dropped.txHash)
  await chain.rpc('evm_mine')

  const path = `test/fixtures/open-homes/${version}`
  const brief = ({ id, status, txHash }) => ({ id, status, txHash })
  const facts = {
    killedAt: Date.now() + OFFSET_MS,
    address,
    mined: brief(mined),
    dropped: brief(dropped),
    waiting: brief(waiting),
    signature: authorization.signature,
    chainState: await chain.rpc('anvil_dumpState', true),
  }
  writeFileSync(`${path}.json`, `${JSON.stringify(facts, null, 2)}\n`)
  const filter = (file) => !LEFT_OUT.test(file)
  await create({ file: `${path}.tar.gz`, cwd: home.dir, gzip: true, portable: true, filter }, ['.'])
})
