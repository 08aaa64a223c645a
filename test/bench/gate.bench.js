// What the gate adds to a call, with recording and provenance on, beside a bare proxy on the MCP SDK.
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sleep } from '../../shared/time.ts'
import { connect, OFFICE, officeOf, startOffice } from '../gate/support/gate.js'
import { recipient, startWallet } from '../support/purser.js'
import { benchmark, median, report, timed } from './measure.js'

const TARGET = 1.5
const ENFORCED_TARGET = 2.5
const ROUNDS = 10
const CALLS = 200

function succeeded({ isError, content }) {
  if (isError) throw new Error(content[0].text)
}

const call = (client, tool, args) => client.call(tool, args).then(succeeded)

const addresses = (count) =>
  randomBytes(20 * count)
    .toString('hex')
    .replace(/.{40}/g, '0x$&\n')

async function listed(client) {
  await client.listTools(await client.listTools().then(({ nextCursor }) => ({ cursor: nextCursor })))
  return client
}

/** The median milliseconds of a call on each client. They take turns, and the first rounds only warm them up. */
async function race(clients, tool, args, settle) {
  const times = clients.map(() => [])
  for (let round = -ROUNDS / 2; round < ROUNDS; round++) {
    for (const [at, client] of clients.entries()) {
      for (let n = 0; n < CALLS; n++) {
        const ms = await timed(() => call(client, tool, args()))
        if (round >= 0) times[at].push(ms)
      }
      await settle()
    }
  }
  return times.map(median)
}

/** The slowest read and payment while the daemon indexes 8 MB of addresses, in payments on an idle daemon. */
async function whileIndexing(t) {
  const office = officeOf(t, await startWallet(t, { config: { mode: 'enforce' } }))
  // A gate keeps its own calls in order, so the judged call goes through a second one.
  const [gate, other] = [await listed(await office.open()), await listed(await office.open())]
  let paid = 0
  async function pay() {
    const { status } = await office.pay(`0.${String(++paid).padStart(6, '0')}`, recipient(0))
    if (status !== 'submitted' && status !== 'confirmed') throw new Error(`A payment is ${status}`)
  }
  const idle = []
  for (let n = 0; n < 60; n++) idle.push(await timed(pay))
  const payment = median(idle)

  const rounds = []
  for (let round = 0; round < 3; round++) {
    const path = join(office.dir, 'holders.txt')
    writeFileSync(path, addresses(Math.ceil(8e6 / 43)))
    await call(gate, 'read_file', { path })
    let waited
    const judged = timed(() => other.call('note', {}, { timeout: 180_000 }).then(succeeded)).then(
      (ms) => (waited = ms),
    )
    async function slowest(work) {
      let most = 0
      for (; waited === undefined; await sleep(20)) most = Math.max(most, await timed(work))
      return most
    }
    const read = () => Promise.all([office.tool('policy_status'), call(gate, 'get_ticket', {})])
    rounds.push(await Promise.all([slowest(read), slowest(pay), judged]))
  }
  const [read, slowPayment, judged] = [0, 1, 2].map((at) => median(rounds.map((round) => round[at])))
  for (const [what, ms] of Object.entries({ read, payment: slowPayment })) {
    const detail = `${ms.toFixed(0)} ms, a payment ${payment.toFixed(1)} ms; a judged call waits ${judged.toFixed(0)} ms`
    report(`Slowest ${what} after an 8 MB result, in payments`, detail, ms / payment, { atMost: 10 })
  }
}

await benchmark(whileIndexing)
await benchmark(async (t) => {
  const office = await startOffice(t)
  const observing = await startOffice(t, { config: { mode: 'observe' } })
  const direct = await listed(await connect(t, [OFFICE]))
  const proxy = await listed(
    await connect(t, [join(import.meta.dirname, '../gate/support/pass-through.js'), OFFICE]),
  )
  const [enforcer, observer] = [await listed(await office.open()), await listed(await observing.open())]
  const settle = () => Promise.all([office, observing].map(({ request }) => request('gate/sync')))
  const id = () => ({ id: randomBytes(6).toString('hex') })

  async function compare(title, gate, tool, args, atMost = TARGET) {
    const [alone, proxied, gated] = await race([direct, proxy, gate], tool, args, settle)
    const [bare, ours] = [proxied - alone, gated - alone]
    const detail = `the gate adds ${ours.toFixed(3)} ms, the bare proxy ${bare.toFixed(3)} ms`
    report(`Gate over bare proxy, ${title}`, detail, ours / bare, { atMost })
    return ours
  }
  await compare('1 KB read, enforce', enforcer, 'get_ticket', id)
  await compare('1 KB write, observe', observer, 'update_ticket', id)
  const fresh = await compare(
    '1 KB write, enforce (waits for a verdict)',
    enforcer,
    'update_ticket',
    id,
    ENFORCED_TARGET,
  )

  async function microsecondsPerKb(bytes) {
    const times = []
    for (let n = 0; n < 3; n++) {
      const alone = await timed(() => call(direct, 'get_filler', { bytes }))
      times.push((await timed(() => call(enforcer, 'get_filler', { bytes: bytes - n }).then(settle))) - alone)
    }
    return (median(times) * 1e6) / bytes
  }
  const [small, large] = [await microsecondsPerKb(1e5), await microsecondsPerKb(1e7)]
  const perKb = `${large.toFixed(0)} and ${small.toFixed(0)} µs a KB added, until indexed`
  report('Cost a KB, 10 MB result over 100 KB result', perKb, large / small, { atMost: TARGET })

  for (let n = 0; n < 100; n++) {
    const content = addresses(10_000)
    await office.request('gate/read', { server: 'chain', tool: 'list_holders', content })
  }
  await compare('1 KB read, a million values indexed', enforcer, 'get_ticket', id)
  const [alone, gated] = await race([direct, enforcer], 'update_ticket', id, settle)
  const full = `${(gated - alone).toFixed(3)} and ${fresh.toFixed(3)} ms added to a write`
  report('Cost with a million values indexed over a new index', full, (gated - alone) / fresh, {
    atMost: TARGET,
  })
})
