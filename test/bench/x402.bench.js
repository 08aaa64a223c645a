// A paid fetch from the official server and facilitator: through Purser's MCP tool, with policy and a
// synced record, and by the official client, with neither. The two take turns. The seller and the
// wallet's node are each 50 ms away. The facilitator is beside its node, which makes the comparison harder.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { listenAt } from '../../app/daemon/web.ts'
import { startChain } from '../support/chain.js'
import { overStdio } from '../support/mcp.js'
import { newOfficialBuyer } from '../x402/official.js'
import { startBuyer } from '../x402/support.js'
import { benchmark, median, report, timed } from './measure.js'

const DELAY_MS = Number(process.env.DELAY_MS ?? 50)
const WARM_UP = 20
const ROUNDS = Number(process.env.ROUNDS ?? 100)

/** In a process of its own, so that neither buyer shares one with it. */
async function startSeller(t, { name, url, chainId, tokens }) {
  const script = fileURLToPath(new URL('x402-seller.js', import.meta.url))
  const args = ['--import', 'tsx', script, JSON.stringify({ name, url, chainId, tokens })]
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] })
  t.teardown(() => child.kill())
  const [line] = await once(createInterface(child.stdout), 'line')
  return JSON.parse(line)
}

/** The same server, with half of the delay in each direction. */
async function faraway(t, server) {
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port: new URL(server.url).port, noDelay: true })
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (chunk) => setTimeout(() => to.write(chunk), DELAY_MS / 2))
      from.on('close', () => setTimeout(() => to.destroy(), DELAY_MS)).on('error', () => {})
    }
  })
  const host = `127.0.0.1:${await listenAt(relay, 0)}`
  t.teardown(() => relay.close())
  return { ...server, host, url: `http://${host}` }
}

await benchmark(async (t) => {
  const chain = await startChain(t, 'base')
  const nearby = await startSeller(t, chain)
  const seller = await faraway(t, nearby)
  const url = `${seller.url}/weather`
  const wallet = await startBuyer(t, [await faraway(t, chain)], [{ host: '127.0.0.1' }])
  const agent = await overStdio(t, wallet.home)
  const official = await newOfficialBuyer(chain)

  const buy = async (url) =>
    (await agent.callTool({ name: 'x402_fetch', arguments: { url } })).structuredContent.body
  const buyers = {
    purser: () => buy(url),
    // Another port is another origin, for which the wallet reads nothing ahead.
    first: async () => buy(`${(await faraway(t, nearby)).url}/weather`),
    official: async () => (await official.fetch(url)).text(),
  }
  const times = { purser: [], first: [], official: [] }
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    // Each goes first in half of the rounds.
    for (const name of [...(round % 2 ? ['purser', 'official'] : ['official', 'purser']), 'first']) {
      const ms = await timed(async () => {
        if ((await buyers[name]()) !== '{"sky":"clear"}') throw new Error(`${name} got no answer`)
      })
      if (round >= 0) times[name].push(ms)
    }
  }
  const [ours, theirs] = [median(times.purser), median(times.official)]
  const detail = `median of ${ROUNDS}: Purser ${ours.toFixed(1)} ms, @x402/fetch ${theirs.toFixed(1)} ms, a first purchase from a seller ${median(times.first).toFixed(1)} ms`
  report("A paid fetch, as a multiple of the official client's time", detail, ours / theirs, { atMost: 1.1 })
})
