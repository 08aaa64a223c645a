import test from 'brittle'
import fc from 'fast-check'
import { walletApi } from '../../shared/messages/wallet-api.ts'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, policyWith, recipient } from '../support/purser.js'
import { SEED } from '../support/seed.js'

const WORDS = [
  'payment',
  'swap',
  'bridge',
  'yield',
  'deposit',
  'aave',
  'USDT',
  'ETH',
  'ethereum',
  'all',
  '1',
  '-1',
  'owner',
  '__proto__',
  'constructor',
  recipient(0),
  recipient(9),
]
const junk = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom(...WORDS) },
  { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 2 }) },
)

/** Values that mostly fit a schema, so that they get past the first check and reach the code behind it. */
function near(schema, depth = 0) {
  if (depth > 5) return junk
  const inner = (each) => near(each, depth + 1)
  const fitting = {
    object: () =>
      fc.record(
        Object.fromEntries(Object.entries(schema.entries).map(([key, entry]) => [key, inner(entry)])),
      ),
    optional: () => fc.option(inner(schema.wrapped), { nil: undefined, freq: 2 }),
    variant: () => fc.oneof(...schema.options.map(inner)),
    array: () => fc.array(inner(schema.item), { maxLength: 2 }),
    literal: () => fc.constant(schema.literal),
    picklist: () => fc.constantFrom(...schema.options),
    number: () => fc.oneof(fc.nat(3), fc.double()),
    boolean: () => fc.boolean(),
  }[schema.type]
  return fitting ? fc.oneof({ weight: 15, arbitrary: fitting() }, { weight: 1, arbitrary: junk }) : junk
}

test('forged messages from the daemon get clear errors, crash nothing and move nothing', {
  timeout: 240_000,
}, async (t) => {
  const chain = await startChain(t)
  const setup = await createHome(t, { chains: [chain], policy: policyWith([]) })
  await chain.fund(setup.address, { USDT: '100', ETH: '1' })
  setClockOffset(setup.home, 0)
  const { link, wallet, kill } = await startIsolate(setup)
  t.teardown(kill, { order: -1 })

  const unclear = new Set()
  for (const [method, { params }] of Object.entries(walletApi)) {
    if (method === 'lock' || method === 'freeze') continue
    const numRuns = method === 'propose' ? 2000 : 60
    for (const sample of fc.sample(near(params), { seed: SEED, numRuns })) {
      await link.request(method, sample).catch(({ code, message }) => {
        if (code === 'internal' || code === 'connection_lost') unclear.add(`${method}: ${message}`)
      })
    }
  }
  t.alike([...unclear], [])
  t.is((await wallet('verify', {})).ok, true)
  t.is(await chain.nonceOf(setup.address), 0)
})
