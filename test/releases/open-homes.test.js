import { readdirSync, readFileSync } from 'node:fs'
import test from 'brittle'
import { extract } from 'tar'
import * as v from 'valibot'
import { approve } from '../../app/owner/actions.ts'
import { exported } from '../../app/owner/export.ts'
import { ownerKeys } from '../../app/owner/keys.ts'
import { MINUTE } from '../../shared/time.ts'
import { copyBuild } from '../faults/build.js'
import { launch } from '../faults/daemon.js'
import { emptyHome, eventually, PASSPHRASE, recipient } from '../support/purser.js'
import { STRANGER, settle } from '../x402/support.js'
import { GOODS, startWorld } from './open-work.js'

const FOLDER = 'test/fixtures/open-homes'

for (const file of readdirSync(FOLDER).filter((name) => name.endsWith('.json'))) {
  const release = file.slice(0, -'.json'.length)
  const name = `a home that release ${release} left with payments in flight, a waiting approval and an open purchase finishes them`

  test(name, { timeout: 300_000 }, async (t) => {
    const left = JSON.parse(readFileSync(`${FOLDER}/${file}`, 'utf8'))
    // Asks expire and authorizations lapse, so the wallet and the chain go on from a minute after the kill.
    const resumedAt = left.killedAt + MINUTE
    const signatures = new Set()
    const chain = await startWorld(t, left.killedAt - MINUTE, async (payment, response) => {
      if (!signatures.has(payment.payload.signature)) await settle(chain, payment)
      signatures.add(payment.payload.signature)
      response.end('goods')
    })
    await chain.rpc('anvil_loadState', left.chainState)
    await chain.rpc('evm_setTime', Math.floor(resumedAt / 1000))
    await chain.rpc('evm_mine')

    const home = emptyHome(t)
    await extract({ file: `${FOLDER}/${release}.tar.gz`, cwd: home.dir })
    const keys = await ownerKeys(home, PASSPHRASE)
    const build = copyBuild(t)
    build.setClockOffset(resumedAt - Date.now())
    const running = launch({ build, home, keys })
    t.teardown(running.end, { order: -1 })
    const owner = await running.ready
    const tool = (name, args = {}) => owner.daemon.tool(name, args, v.any())
    const outcome = ({ id }) =>
      eventually(async () => {
        const proposal = await tool('proposal_status', { id, waitSeconds: 10 })
        return proposal.status !== 'submitted' && proposal
      }, 90_000)
    t.is(owner.unlocked.frozen, false)

    const { batch = [] } = left
    for (const payment of [left.mined, left.dropped, ...batch]) {
      const { status, txHash } = await outcome(payment)
      t.alike([status, txHash], ['confirmed', payment.txHash], 'the transaction that the release signed')
    }

    const { approvals } = await owner.daemon.call('purser/approvals', {})
    t.alike(
      approvals.map(({ id }) => id),
      [left.waiting.id],
    )
    await approve(owner, approvals[0])
    t.is((await outcome(left.waiting)).status, 'confirmed')

    const { body, payment } = await tool('x402_fetch', { url: GOODS })
    t.alike([body, [...signatures]], ['goods', [left.signature]], 'nothing is signed anew')
    t.is((await outcome(payment)).status, 'confirmed')

    const [wages, spent, held] = left.batch ? ['3', '26.01', '73.99'] : ['0', '23.01', '76.99']
    const holders = [recipient(0), recipient(1), recipient(2), recipient(9), STRANGER, left.address]
    const balances = await Promise.all(holders.map((address) => chain.balanceOf(address, 'USDT')))
    t.alike(balances, ['5', '7', wages, '11', '0.01', held])
    const { limits } = await tool('policy_status')
    t.is(limits.find(({ type, symbol }) => type === 'max_per_day' && symbol === 'USDT').spent, spent)
    t.is((await owner.daemon.call('purser/verify', {})).ok, true)

    // The release read no balance, so the opening one is worked back from a reading that is taken now.
    const booked = await eventually(async () => {
      const balances = {}
      for await (const line of exported(owner.daemon, { money: true, jsonLine: JSON.stringify })) {
        const { kind, asset, balance } = JSON.parse(line)
        if (balance) balances[`${kind} ${asset}`] = balance
      }
      return balances['closing balance USDT'] && balances['closing balance XPL'] && balances
    }, 90_000)
    t.alike([booked['opening balance USDT'], booked['closing balance USDT']], ['100', held])
    t.is(booked['closing balance XPL'], await chain.balanceOf(left.address, 'XPL'))
  })
}
