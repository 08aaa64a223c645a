import test from 'brittle'
import { createHome, eventually, PASSPHRASE } from '../support/purser.js'
import { startRgbNode, TOKEN } from './node.js'

test('what the RGB node receives', { timeout: 400_000 }, async (t) => {
  const [node, wallet] = await Promise.all([startRgbNode(t), createHome(t)])
  const balance = { settled: 1000, future: 1000, spendable: 1000, offchain_outbound: 0, offchain_inbound: 0 }
  for (const asset_id of ['rgb:a', 'rgb:b'])
    node.assets.push({ asset_id, ticker: 'P', name: 'P', precision: 2, issued_supply: 1000, balance })
  await wallet.unlock()
  const cli = (...args) => wallet.cli([...args, '--passphrase-stdin'], { input: `${PASSPHRASE}\n${TOKEN}\n` })
  await cli('rgb', 'connect', node.url, '--bitcoin-network', 'regtest')
  await cli('rgb', 'add', 'points', 'rgb:a')

  const fungible = (value) => ({ type: 'Fungible', value })
  function add(txid, value, more) {
    const idx = node.transfers.length
    const now = Math.floor(Date.now() / 1000)
    const transfer = {
      idx,
      created_at: now,
      updated_at: now,
      kind: 'ReceiveBlind',
      status: 'Settled',
      asset: 'rgb:a',
      recipient_id: `utxob:${idx}`,
      txid,
      requested_assignment: fungible(1),
      assignments: [fungible(value)],
      ...more,
    }
    node.transfers.push(transfer)
    return transfer
  }
  /** The books after a restart, once they have this transaction. */
  async function booksWith(txid) {
    await wallet.stop()
    await wallet.unlock()
    return eventually(async () => {
      const { stdout } = await wallet.cli(['ledger', 'export', '--money', '--format', 'jsonl'])
      const rows = stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
      const lines = rows.map((row) => `${row.kind} ${row.direction} ${row.amount} ${row.asset} ${row.hash}`)
      return rows.some(({ hash }) => hash === txid) && lines.sort()
    }, 30_000)
  }
  const first = ['receipt in 2.5 POINTS one', 'receipt in 7 POINTS two']
  const waiting = add('slow', 900, { status: 'WaitingConfirmations' })

  await t.test('enters the books if it is settled, named and from others', async (t) => {
    add('before', 100, { updated_at: 1 })
    add('failed', 100, { status: 'Failed' })
    add(null, 1000, { kind: 'Issuance' })
    add('unnamed', 100, { asset: 'rgb:b' })
    add('own', 100, { kind: 'Send' })
    add('own', 100)
    add('one', 250)
    const assignments = [fungible(300), fungible(400), { type: 'InflationRight', value: 5 }]
    add('two', 0, { kind: 'ReceiveWitness', assignments })
    t.alike(await booksWith('two'), first)
  })

  await t.test('is entered once, also if the node numbers its transfers anew', async (t) => {
    node.transfers.push(node.transfers.shift())
    for (const transfer of node.transfers) transfer.idx += 100
    waiting.status = 'Settled'
    t.alike(await booksWith('slow'), [...first, 'receipt in 9 POINTS slow'])
  })

  await t.test('is entered when its asset is named later', async (t) => {
    await cli('rgb', 'add', 'miles', 'rgb:b')
    t.ok((await booksWith('unnamed')).includes('receipt in 1 MILES unnamed'))
  })
})
