// A user's program. It is copied beside an installed package, and run with the daemon's URL and a recipient.
import assert from 'node:assert/strict'
import { connect, PurserError } from 'purser-wallet/client'

const [url, to] = process.argv.slice(2)
const asset = { symbol: 'USDT', chain: 'ethereum' }

for (const [amount, options] of [
  ['2', {}],
  ['3', { url, token: process.env.AGENT_TOKEN }],
]) {
  const purser = await connect(options)
  const { id } = await purser.call('propose_payment', { ...asset, amount, to, reason: 'Rent', confidence: 1 })
  assert.equal((await purser.call('proposal_status', { id, waitSeconds: 30 })).status, 'confirmed')
  await assert.rejects(purser.call('wallet_balance', { ...asset, chain: 'nowhere' }), PurserError)
  await purser.close()
}
