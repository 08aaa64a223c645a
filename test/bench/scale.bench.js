// Start and every read, on a new home and on one with a long ledger and many contacts, in alternation.
import { overHttp, overStdio } from '../support/mcp.js'
import { recipient } from '../support/purser.js'
import { CONTACTS, ENTRIES, newAndLarge } from './homes.js'
import { benchmark, median, report, timed } from './measure.js'

const TARGET = { atMost: 1.5 }

async function compare(what, homes, rounds, work) {
  const runs = homes.map(() => [])
  for (let round = 0; round < rounds; round++) {
    for (const [at, home] of homes.entries()) runs[at].push(await timed(() => work(home, round)))
  }
  const [small, large] = runs.map(median)
  report(what, `${large.toFixed(2)} ms against ${small.toFixed(2)} ms`, large / small, TARGET)
}

const asset = { chain: 'ethereum', symbol: 'USDT' }

function checked(result) {
  if (result.isError || result.error || result.code) throw new Error(JSON.stringify(result))
}

await benchmark(async (t) => {
  const homes = await newAndLarge(t)
  console.log(
    `Each figure is the time with ${ENTRIES} entries and ${CONTACTS} contacts over that on a new home.`,
  )
  await compare('start, unlocked', homes, 7, (home) => home.unlock())

  for (const home of homes) {
    const { url } = await home.status()
    const headers = { authorization: `Bearer ${home.token()}` }
    const mcp = (client) => (name, args) => client.callTool({ name, arguments: args })
    home.ways = {
      stdio: mcp(await overStdio(t, home.home)),
      HTTP: mcp(await overHttp(t, `${url}/mcp`, home.token())),
      REST: async (name, args) =>
        (await fetch(`${url}/api/${name}?${new URLSearchParams(args)}`, { headers })).json(),
    }
  }
  const argumentsOf = {
    wallet_balance: () => asset,
    // As long a page in both homes.
    list_contacts: () => ({ limit: 3 }),
    wallet_address: () => ({ chain: 'ethereum' }),
    simulate_proposal: () => ({ type: 'payment', amount: '1', to: recipient(20_000), ...asset }),
    proposal_status: ({ paid }) => ({ id: paid.id }),
  }
  const { tools } = await (await homes[0].daemon()).link.request('tools/list')
  const reads = tools.filter(
    ({ name, annotations, inputSchema }) =>
      annotations.readOnlyHint && (argumentsOf[name] || !inputSchema.required?.length),
  )
  for (const { name } of reads) {
    const args = argumentsOf[name] ?? (() => ({}))
    // A tool of a part that is switched off has nothing to read.
    if ((await homes[0].ways.stdio(name, args(homes[0]))).isError) continue
    for (const way of ['stdio', 'HTTP', 'REST']) {
      await compare(`${name} over ${way}`, homes, 101, async (home) =>
        checked(await home.ways[way](name, args(home))),
      )
    }
  }
  await compare('propose_payment over stdio', homes, 41, async (home, round) => {
    const payment = {
      amount: `1.${round}1`,
      to: recipient(0),
      reason: 'Benchmark',
      confidence: 1,
      idempotencyKey: `${round}`,
      ...asset,
    }
    checked(await home.ways.stdio('propose_payment', payment))
  })

  for (const command of [
    'status',
    'balance',
    'approvals',
    'ledger',
    'policy limits',
    'policy history',
    'incident',
  ]) {
    const argsOf = (home) => [...command.split(' '), ...(command === 'incident' ? [home.paid.id] : [])]
    await compare(`purser ${command}`, homes, 7, async (home) => checked(await home.cli(argsOf(home))))
  }
  const seconds = (await timed(async () => checked(await homes[1].cli(['ledger', 'verify'])))) / 1000
  console.log(`purser ledger verify reads everything: ${seconds.toFixed(1)} s`)
})
