// How soon a card is at a real ntfy server on this machine, and what an idle channel adds to the wallet's memory.
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { sleep } from '../../shared/time.ts'
import { NTFY, startNtfyServer } from '../phone/relays.js'
import { recipient, startWallet } from '../support/purser.js'
import { benchmark, median, report, residentMb, timed } from './measure.js'

const CARDS = 21
const STARTS = 5
/** Long enough for the isolate to give back what it needed to start. */
const IDLE_MS = 6000

async function idleMb(wallet) {
  await wallet.unlock()
  const { pids } = await wallet.status()
  await sleep(IDLE_MS)
  return residentMb(pids.wallet) + residentMb(pids.daemon)
}

if (!NTFY) console.log('Skipped: there is no ntfy. `.ci/ntfy` installs one.')
else {
  await benchmark(async (t) => {
    const [server, plain, wallet] = await Promise.all([startNtfyServer(t), startWallet(t), startWallet(t)])
    const { json } = await wallet.cli([
      'phone',
      'add',
      'ntfy',
      '--server',
      server,
      '--json',
      '--passphrase-stdin',
    ])

    const starts = []
    for (let round = 0; round < STARTS; round++) starts.push(await Promise.all([plain, wallet].map(idleMb)))
    const [without, withPhone] = [0, 1].map((side) => median(starts.map((each) => each[side])))
    const sizes = `the daemon and the isolate: ${withPhone.toFixed(1)} MB against ${without.toFixed(1)} MB`
    report('MB that an idle channel adds', sizes, withPhone - without, { atMost: 5 })

    const stream = Readable.fromWeb((await fetch(`${server}/${json.topic}/json`)).body)
    t.teardown(() => stream.destroy(), { order: -1 })
    const lines = createInterface(stream)[Symbol.asyncIterator]()
    async function nextWith(text) {
      for (;;) {
        const { value } = await lines.next()
        if (value.includes(text)) return JSON.parse(value)
      }
    }
    const runs = []
    for (let n = 0; n < CARDS; n++) {
      let card
      const to = recipient(100 + n)
      runs.push(await timed(async () => ([card] = await Promise.all([nextWith(to), wallet.pay('1', to)]))))
      const { url, body } = card.actions.find(({ label }) => label === 'Deny')
      await Promise.all([fetch(url, { method: 'POST', body }), nextWith('Refused')])
    }
    const slowest = `the slowest of ${CARDS} took ${Math.max(...runs).toFixed(0)} ms`
    report("ms from the agent's call to the card at the relay", slowest, median(runs), { atMost: 200 })
  })
}
