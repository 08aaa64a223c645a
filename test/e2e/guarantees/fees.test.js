import test from 'brittle'
import { Transaction } from 'ethers'
import { replace, spend } from '../../../app/owner/actions.ts'
import { diagnose } from '../../../app/owner/doctor/doctor.ts'
import { transact } from '../../../app/sandbox/operator.ts'
import { startChain } from '../../support/chain.js'
import { eventually, recipient, rules, startWallet } from '../../support/purser.js'
import { answering, isBroadcast, refusal, startProxy } from '../../support/rpc-proxy.js'

const hex = (number) => `0x${number.toString(16)}`
const GWEI = 10n ** 9n

const saying = (pattern, result) =>
  answering(({ method }, answer) => pattern.test(method) && { ...answer, result })
const absurdTips = saying(/PriorityFee|gasPrice/, hex(100_000n * GWEI))

/** A node that refuses the transactions for which `why` gives a reason, and otherwise answers as `others` does. */
const refusing = (why, others) => async (calls, forward) => {
  const reasons = calls.map((call) => isBroadcast(call) && why(Transaction.from(call.params[0])))
  const rest = calls.filter((_, at) => !reasons[at])
  const answers = rest.length === 0 ? [] : await (others ? others(rest, forward) : forward(rest))
  return [...answers, ...calls.flatMap((call, at) => (reasons[at] ? refusal(call, reasons[at]) : []))]
}

/** Answers the first such call with `result`. */
function once(pattern, result) {
  let isSaid = false
  return answering(({ method }, answer) => {
    if (isSaid || !pattern.test(method)) return false
    isSaid = true
    return { ...answer, result }
  })
}

test('fees and refusals', { timeout: 400_000 }, async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node], funds: { USDT: '1000', ETH: '100' } })
  const coin = async () => Number(await node.balanceOf(wallet.address, 'ETH'))
  const now = ({ id }) => wallet.tool('proposal_status', { id })
  const ends = async (payment) => (await wallet.outcome(payment)).status
  const asOwner = (how, { id }, word) => wallet.asOwner((owner) => replace(owner, id, how, word))
  const payments = async () => (await diagnose(wallet.home)).find(({ name }) => name === 'Payments')
  const broadcasts = () => node.requests.flat().filter(isBroadcast).length

  await t.test("the owner's send and sweep pay no fee that nobody saw", async (t) => {
    node.intercept = absurdTips
    const request = { type: 'payment', amount: '5', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
    t.alike(rules(await wallet.asOwner((owner) => spend(owner, request))), ['max_fee'])
    t.is((await wallet.cli(['sweep', '--to', recipient(0), '--passphrase-stdin'])).code, 1)
    t.is(await coin(), 100)
  })

  await t.test('a speed-up is refused above its ceiling, and a cancel still frees the nonce', async (t) => {
    node.intercept = undefined
    await node.rpc('evm_setAutomine', false)
    const payment = await wallet.pay('5')
    node.intercept = absurdTips
    await t.exception(asOwner('speed-up', payment), /above its ceiling of 0.02/)
    t.is((await asOwner('cancel', payment)).stage, 'cancelling')
    await node.rpc('evm_mine')
    await node.rpc('evm_setAutomine', true)
    t.is(await ends(payment), 'failed')
    t.ok((await coin()) > 99.999)
  })

  await t.test('an estimate that no block would take is asked for again', async (t) => {
    node.intercept = once(/estimateGas/, hex(30_000_000))
    t.is(await ends(await wallet.pay('6')), 'confirmed')
  })

  await t.test('a gas limit that the node refuses is estimated again', async (t) => {
    const tooMuch = ({ gasLimit }) => gasLimit > 1_000_000n && 'exceeds block gas limit'
    node.intercept = refusing(tooMuch, once(/estimateGas/, hex(2_000_000)))
    const [first, second] = [await wallet.pay('7'), await wallet.pay('8')]
    t.alike([await ends(first), await ends(second)], ['confirmed', 'confirmed'])
  })

  await t.test("one wrong count of the wallet's transactions freezes and wedges nothing", async (t) => {
    node.intercept = once(/getTransactionCount/, hex(500))
    t.is(await ends(await wallet.pay('9')), 'confirmed')
    t.is((await wallet.status()).frozen, false)
  })

  await t.test(
    'what no node takes is sent ever less often, fails doctor, and can be cancelled',
    async (t) => {
      node.intercept = refusing(({ data }) => data !== '0x' && 'the sequencer declines it')
      const before = broadcasts()
      const payment = await wallet.pay('10')
      const stuck = await eventually(async () => (await now(payment)).stage === 'stuck' && now(payment))
      t.ok(/the sequencer declines it/.test(stuck.note))
      t.ok(broadcasts() - before < 10)
      t.ok((await payments()).hint.includes(`purser cancel ${payment.id}`))
      await t.exception(asOwner('speed-up', payment), /No node has taken the replacement/)
      await asOwner('cancel', payment)
      t.is(await ends(payment), 'failed')
      t.is((await payments()).message, 'None is stuck.')
    },
  )

  await t.test('a cancel fills a nonce that another wallet took and lost', async (t) => {
    const taken = hex((await node.nonceOf(wallet.address)) + 1)
    node.intercept = answering(
      ({ params }, answer) =>
        params[0] === wallet.address && params[1] === 'pending' && { ...answer, result: taken },
    )
    const request = { type: 'payment', amount: '1', symbol: 'USDT', chain: 'ethereum', to: recipient(1) }
    const sent = await wallet.asOwner((owner) =>
      spend(owner, request, { acknowledged: ['budget_unverified'] }),
    )
    node.intercept = undefined
    await asOwner('cancel', sent)
    t.not(await ends(sent), 'submitted')
    t.is((await wallet.cli(['unfreeze', '--passphrase-stdin'])).code, 0)
  })

  await t.test("a tip under the node's floor is raised to it, for later payments too", async (t) => {
    const floor = 25n * GWEI
    const low = ({ maxPriorityFeePerGas: tip }) =>
      tip < floor && `transaction underpriced: gas tip cap ${tip}, minimum needed ${floor}`
    node.intercept = refusing(low)
    const before = broadcasts()
    t.is(await ends(await wallet.pay('11')), 'confirmed')
    t.is(await ends(await wallet.pay('12')), 'confirmed')
    t.ok(broadcasts() - before <= 4)
  })

  await t.test('dust whose fee is worth far more is asked about', async (t) => {
    t.alike(rules(await wallet.pay('0.000001')), ['fee_out_of_proportion'])
  })

  await t.test("an address on Tether's blacklist is refused, for the owner too", async (t) => {
    const data = `0x0ecb93c0${recipient(2).slice(2).padStart(64, '0')}`
    await transact(node, { to: node.tokens.USDT, data })
    t.alike(rules(await wallet.pay('3', recipient(2))), ['blacklisted_recipient'])
    const request = { type: 'payment', amount: '3', symbol: 'USDT', chain: 'ethereum', to: recipient(2) }
    const word = { acknowledged: ['blacklisted_recipient'] }
    t.alike(rules(await wallet.asOwner((owner) => spend(owner, request, word))), ['blacklisted_recipient'])
  })
})
