import test from 'brittle'
import { act } from '../../app/owner/actions.ts'
import { HOUR } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, eventually } from '../support/purser.js'
import { refusal, startProxy } from '../support/rpc-proxy.js'
import { DOMAIN, failure, passTime, policyAllowing, STRANGER, settle } from './support.js'

test('the isolate, with a test in the place of the daemon', { timeout: 120_000 }, async (t) => {
  const chain = await startChain(t, 'plasma')
  const node = await startProxy(t, chain)
  const answerLogs = (answer) => async (calls, forward) =>
    (await forward(calls)).map((each) =>
      calls.some(({ id, method }) => id === each.id && method === 'eth_getLogs') ? answer(each) : each,
    )
  const made = await createHome(t, { chains: [node], policy: policyAllowing(5), sandbox: true })
  await chain.fund(made.address, { USDT: '10' })
  node.intercept = answerLogs((call) => refusal(call, 'method not found'))
  setClockOffset(made.home, 0)
  const { wallet, owner, kill } = await startIsolate(made)
  t.teardown(kill, { order: -1 })

  const price = { type: 'x402', chain: 'plasma', symbol: 'USDT', amount: '1', to: STRANGER, domain: DOMAIN }
  function authorize(url = 'http://127.0.0.1/goods', agent = 'agent') {
    const request = { ...price, seconds: 60, url, call: '0'.repeat(64) }
    return wallet('x402/authorize', { agent, offers: [{ request }] })
  }

  await t.test('nothing is authorized until the used authorizations have been read', async (t) => {
    t.is((await failure(authorize())).code, 'not_compared')
    node.intercept = undefined
  })

  await t.test("a sandbox's wallet pays no seller beyond loopback", async (t) => {
    const { proposal, transfer } = await authorize('https://seller.example/goods')
    t.alike([proposal.violations.map(({ rule }) => rule), transfer], [['sandbox'], undefined])
  })

  await t.test('a revoked agent is not handed what was signed for it', async (t) => {
    await act(owner, { type: 'add-agent', name: 'scout', tokenDigest: 'a'.repeat(64) })
    const { proposal, transfer } = await authorize(undefined, 'scout')
    await wallet('x402/answered', { id: proposal.id, delivered: false })
    await act(owner, { type: 'revoke-agent', name: 'scout' })
    const again = await authorize(undefined, 'scout')
    t.ok(transfer)
    t.alike([again.transfer, again.proposal.violations[0].rule], [undefined, 'revoked'])
  })

  await t.test(
    'neither a clock set forward nor a node that hides logs releases an authorization',
    async (t) => {
      const { proposal, transfer } = await authorize()
      const failed = () => wallet('x402/answered', { id: proposal.id, delivered: false })
      await failed()
      setClockOffset(made.home, 48 * HOUR)
      t.alike((await authorize()).transfer, transfer)
      await failed()

      node.intercept = answerLogs((answer) => ({ ...answer, result: [] }))
      await settle(chain, { payload: transfer })
      await passTime(chain, 200)
      const status = await eventually(async () => {
        const now = (await wallet('proposal', { id: proposal.id })).status
        return now !== 'submitted' && now
      })
      t.is(status, 'confirmed')
    },
  )
})
