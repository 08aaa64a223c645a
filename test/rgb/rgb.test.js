import { readFileSync } from 'node:fs'
import test from 'brittle'
import { replace, unfreeze } from '../../app/owner/actions.ts'
import { eventually, PASSPHRASE, policyWith, purser, ROOMY, rules, startWallet } from '../support/purser.js'
import { startRgbNode, TOKEN } from './node.js'

test('RGB through a stand-in for the node', { timeout: 400_000 }, async (t) => {
  const [node, wallet] = await Promise.all([startRgbNode(t), startWallet(t)])
  const grounds = { reason: 'A test', confidence: 1 }
  const cli = (...args) =>
    purser([...args, '--home', wallet.home.dir, '--passphrase-stdin', '--json'], {
      input: `${PASSPHRASE}\n${TOKEN}\n`,
    })
  const issue = (name) =>
    wallet.tool('rgb_issue', { ticker: 'USDT', name, amount: '1000', precision: 2, ...grounds })
  const invoiceOf = (recipient_id, more) =>
    JSON.stringify({
      recipient_id,
      recipient_type: 'Blind',
      asset_id: 'rgb:asset-0',
      assignment: { type: 'Any' },
      network: 'Regtest',
      transport_endpoints: [],
      ...more,
    })
  const transfer = (invoice, more) =>
    wallet.tool('rgb_transfer', { invoice, amount: '5', symbol: 'POINTS', ...grounds, ...more })
  async function approved(proposing) {
    const { id } = await proposing
    await wallet.approve(id)
    return wallet.outcome({ id })
  }
  const spent = async () =>
    (await wallet.tool('policy_status')).limits.find(({ symbol }) => symbol === 'POINTS').spent

  await t.test('it is off until it is connected, and its token is not kept in the clear', async (t) => {
    await t.exception(issue('Points'), /RGB is off/)
    t.is((await cli('rgb', 'connect', node.url, '--bitcoin-network', 'regtest')).code, 0)
    for (const file of ['config.json', 'sealed.json'])
      t.absent(readFileSync(`${wallet.home.dir}/${file}`, 'utf8').includes(TOKEN))
  })

  await t.test('issuing asks the owner, and a lost reply issues once', async (t) => {
    const rival = await issue('Other points')
    t.alike([rules(rival), node.assets], [['rgb_issue'], []])
    node.losesReplyTo = 'issueassetnia'
    t.ok((await approved(issue('Points'))).note.includes('rgb:asset-0'))
    await t.exception(wallet.approve(rival.id), /already has an asset with this ticker.*still waits/)
    t.alike(
      (await wallet.tool('rgb_assets')).assets.map(({ balance }) => balance),
      ['1000'],
    )
  })

  await t.test('an asset is known by its id, and needs a limit', async (t) => {
    await t.exception(
      transfer(invoiceOf('utxob:0'), { symbol: 'USDT' }),
      /no RGB asset that the owner has named/,
    )
    t.is((await cli('rgb', 'add', 'points', 'rgb:asset-0')).code, 0)
    t.is((await transfer(invoiceOf('utxob:0'))).status, 'rejected')
    await wallet.seal(policyWith([...ROOMY, 'type: max_per_day, symbol: POINTS, amount: 12']))
    t.is((await wallet.tool('wallet_balance', { chain: 'rgb', symbol: 'POINTS' })).balance, '1000')
  })

  await t.test('a bad invoice is refused with its cause', async (t) => {
    const causes = [
      [{ network: 'Mainnet' }, /is for Mainnet/],
      [{ asset_id: 'rgb:other' }, /is for rgb:other/],
      [{ assignment: { type: 'Fungible', value: 700 } }, /is for 7 POINTS/],
      [{ expiration_timestamp: 1 }, /has expired/],
      [{ transport_endpoints: ['rpcs://proxy.invalid', node.url.replace('http', 'rpc')] }, /public host/],
      [{ transport_endpoints: ['rpc://proxy.invalid'] }, /public host/],
      [{ transport_endpoints: ['rpcs://proxy.invalid@other.invalid'] }, /malformed proxy/],
    ]
    for (const [more, cause] of causes) await t.exception(transfer(invoiceOf('utxob:1', more)), cause)
  })

  await t.test('an invoice is paid once, through a lost reply and a kill', async (t) => {
    Object.assign(node, { losesReplyTo: 'sendrgb', fate: 'WaitingCounterparty' })
    const { id } = await transfer(invoiceOf('utxob:2'))
    await wallet.approve(id)
    await wallet.kill()
    Object.assign(node, { losesReplyTo: undefined, fate: 'Settled' })
    await wallet.unlock()
    const { status, feePaid } = await wallet.outcome(await transfer(invoiceOf('utxob:2')))
    t.alike([status, feePaid.amount, await spent()], ['confirmed', '0.0000031', '5'])
    t.alike(
      node.transfers.map(({ assignment }) => assignment.value),
      [500],
    )
  })

  await t.test('what the node or the recipient refuses frees its budget', async (t) => {
    node.refusal = 'No uncolored UTXOs are available'
    t.ok(/uncolored/.test((await approved(transfer(invoiceOf('utxob:3')))).note))
    Object.assign(node, { refusal: undefined, fate: 'Failed' })
    t.is((await approved(transfer(invoiceOf('utxob:4')))).status, 'failed')
    t.is(await spent(), '5')
    t.ok(rules(await transfer(invoiceOf('utxob:5'), { amount: '8' })).includes('max_per_day'))
  })

  await t.test('a transfer that the recipient never answers fails once it has expired', async (t) => {
    node.fate = 'WaitingCounterparty'
    const { id } = await transfer(invoiceOf('utxob:7'))
    await wallet.approve(id)
    t.is((await wallet.tool('proposal_status', { id, waitSeconds: 1 })).status, 'submitted')
    node.transfers.at(-1).expiration_timestamp = 1
    t.alike([(await wallet.outcome({ id })).status, await spent()], ['failed', '5'])
  })

  await t.test('the satoshis that go along with a token count as its fee', async (t) => {
    node.fate = 'Settled'
    const { feePaid } = await approved(transfer(invoiceOf('wvout:8', { recipient_type: 'Witness' })))
    t.is(feePaid.amount, '0.0000131')
  })

  await t.test(
    "a server's error releases nothing, and a failure that settles after all is counted",
    async (t) => {
      await wallet.seal(policyWith([...ROOMY, 'type: max_per_day, symbol: POINTS, amount: 100']))
      Object.assign(node, { refusal: 'Timed out', errorStatus: 504 })
      const { id } = await transfer(invoiceOf('utxob:9'))
      await wallet.approve(id)
      const statusOf = async (waitSeconds) =>
        (await wallet.tool('proposal_status', { id, waitSeconds })).status
      t.is(await statusOf(1), 'submitted')
      const late = { ...node.transfers.at(-1), idx: 99, recipient_id: 'utxob:9', status: 'Failed' }
      node.transfers.push(late)
      t.alike([await statusOf(30), await spent()], ['failed', '10'])
      late.status = 'Settled'
      await wallet.unlock()
      await eventually(async () => (await statusOf(0)) === 'confirmed')
      const { frozenReason } = await wallet.status()
      t.alike([await spent(), frozenReason.includes(id)], ['15', true])
      await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
    },
  )

  await t.test('a failure that settles after its invoice was paid again is counted', async (t) => {
    Object.assign(node, { refusal: undefined, fate: 'Failed' })
    const { id } = await approved(transfer(invoiceOf('utxob:10')))
    const failed = node.transfers.at(-1)
    t.ok(rules(await transfer(invoiceOf('utxob:10'), { amount: '1' })).includes('tried_otherwise'))
    node.fate = 'Settled'
    t.is((await approved(transfer(invoiceOf('utxob:10')))).status, 'confirmed')
    failed.status = 'Settled'
    await wallet.unlock()
    const reason = await eventually(async () => (await wallet.status()).frozenReason)
    t.alike(
      [(await wallet.outcome({ id })).status, await spent(), reason.includes(id)],
      ['confirmed', '25', true],
    )
    await wallet.asOwner((owner) => unfreeze(owner, reason))
  })

  await t.test('a failure that settles after all ends the retry that waits', async (t) => {
    node.fate = 'Failed'
    const again = () => transfer(invoiceOf('utxob:15'))
    const { id } = await approved(again())
    const retry = await again()
    node.fate = 'Settled'
    node.transfers.at(-1).status = 'Settled'
    await wallet.unlock()
    const reason = await eventually(async () => (await wallet.status()).frozenReason)
    await wallet.asOwner((owner) => unfreeze(owner, reason))
    const ended = await wallet.tool('proposal_status', { id: retry.id })
    t.alike([retry.status, ended.status, rules(ended)[0]], ['pending_approval', 'rejected', 'already_paid'])
    t.is((await again()).id, id)
  })

  await t.test('a transfer that two tries could have made confirms only one', async (t) => {
    Object.assign(node, { refusal: 'Busy', errorStatus: 403 })
    const tries = [await approved(transfer(invoiceOf('utxob:14')))]
    node.errorStatus = 504
    tries.push(await transfer(invoiceOf('utxob:14')))
    await wallet.approve(tries[1].id)
    node.refusal = undefined
    const late = [100, 101].map((idx) => ({
      ...node.transfers.at(-1),
      idx,
      txid: `${idx}`.padStart(64, 'b'),
      recipient_id: 'utxob:14',
      status: 'WaitingConfirmations',
    }))
    node.transfers.push(...late)
    await wallet.unlock()
    const reason = await eventually(async () => (await wallet.status()).frozenReason)
    const hashes = async () =>
      (await Promise.all(tries.map(({ id }) => wallet.tool('proposal_status', { id }))))
        .flatMap(({ txHash }) => txHash ?? [])
        .sort()
    const settled = []
    for (const each of late) {
      each.status = 'Settled'
      settled.push(each.txid)
      await wallet.unlock()
      await eventually(async () => (await hashes()).includes(each.txid))
      t.alike(await hashes(), settled)
    }
    await wallet.asOwner((owner) => unfreeze(owner, reason))
  })

  await t.test('an approval sends no other asset than its card shows', async (t) => {
    node.assets.push({ ...node.assets[0], asset_id: 'rgb:other' })
    const { id } = await transfer(invoiceOf('utxob:11', { asset_id: null }))
    await cli('rgb', 'add', 'points', 'rgb:other')
    t.is(rules(await wallet.outcome({ id }))[0], 'asset_changed')
    await cli('rgb', 'add', 'points', 'rgb:asset-0')
  })

  await t.test('two issues that look alike do not share an asset', async (t) => {
    const twin = (precision, amount) =>
      wallet.tool('rgb_issue', { ticker: 'TWIN', name: 'Twin', amount, precision, ...grounds })
    const twins = [await twin(0, '10'), await twin(1, '1')]
    Object.assign(node, { failsAt: 'issueassetnia', errorStatus: 504 })
    for (const { id } of twins) await wallet.approve(id)
    node.failsAt = undefined
    const look = () => Promise.all(twins.map(({ id }) => wallet.tool('proposal_status', { id })))
    for (const count of [1, 2]) {
      const asset_id = `rgb:twin-${count}`
      node.assets.push({ ...node.assets[0], asset_id, ticker: 'TWIN', name: 'Twin', issued_supply: 10 })
      await eventually(async () => (await look()).some(({ note }) => note?.includes(asset_id)))
      t.is((await look()).filter(({ status }) => status === 'confirmed').length, count)
    }
  })

  await t.test(
    'a transfer that the node took and has lost stays reserved until it is cancelled',
    async (t) => {
      node.fate = 'WaitingConfirmations'
      const { id, action } = await transfer(
        invoiceOf('utxob:13', { transport_endpoints: ['rpcs://proxy.invalid'] }),
      )
      t.is(action.details.proxies, 'rpcs://proxy.invalid')
      await wallet.approve(id)
      node.transfers.pop()
      await wallet.unlock()
      await eventually(async () =>
        /no longer lists it/.test((await wallet.tool('proposal_status', { id })).note),
      )
      await wallet.asOwner((owner) => replace(owner, id, 'cancel'))
      t.is((await wallet.outcome({ id })).status, 'failed')
    },
  )

  await t.test('a transfer can be cancelled only once its node is gone', async (t) => {
    node.fate = 'WaitingCounterparty'
    const { id } = await transfer(invoiceOf('utxob:12'))
    await wallet.approve(id)
    const cancel = () => wallet.asOwner((owner) => replace(owner, id, 'cancel'))
    await t.exception(cancel(), /neither sped up nor cancelled/)
    const connect = (url) => cli('rgb', 'connect', url, '--bitcoin-network', 'regtest')
    t.is((await connect(node.url.replace('127.0.0.1', 'localhost'))).code, 0)
    await t.exception(cancel(), /neither sped up nor cancelled/, 'the same node under another name')
    await connect(node.url)
    node.failsAt = 'listtransfers'
    await t.exception(cancel(), /neither sped up nor cancelled/)
    node.stop()
    await cancel()
    t.alike([(await wallet.outcome({ id })).status, await spent()], ['failed', '40'])
  })

  await t.test('a node that is down is named, also by the doctor', async (t) => {
    await t.exception(transfer(invoiceOf('utxob:6')), /RGB node cannot be reached/)
    t.ok(/RGB node cannot be reached/.test((await cli('doctor')).stdout))
  })
})
