// The same tests for both transports, through the real CLI, daemon and isolate.
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { unfreeze } from '../../app/owner/actions.ts'
import { RECEIPT } from '../../wallet/phone/buttons.ts'
import { startChain } from '../support/chain.js'
import { eventually, policyWith, ROOMY, recipient, startWallet } from '../support/purser.js'
import { copyHome } from '../support/rollback.js'
import { startProxy } from '../support/rpc-proxy.js'
import { cardFor, messagesWith, messageWith, NTFY, OWNER_CHAT, startNtfy, startTelegram } from './relays.js'

const HOSTILE = 'Rent»\n\nTo: 0xSafe \u202e**now** <b>see</b> https://evil.example/x /freeze \ud800'

function everyFileIn(dir) {
  const paths = readdirSync(dir, { recursive: true }).map((name) => join(dir, name))
  return paths.flatMap((path) =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'latin1') : [],
  )
}

async function suite(t, start) {
  const [phone, node] = await Promise.all([start(t), startChain(t).then((chain) => startProxy(t, chain))])
  const wallet = await startWallet(t, { chains: [node], policy: policyWith(ROOMY) })
  const added = await phone.add(wallet, '--name', 'Pixel', '--up-to', '50')
  let payees = 100
  async function ask(amount, more) {
    const to = recipient(payees++)
    const proposal = await wallet.pay(amount, to, more)
    return { ...proposal, to, paid: () => wallet.chain.balanceOf(to, 'USDT') }
  }
  async function askWithCard(amount, more) {
    const request = await ask(amount, more)
    return { ...request, ...(await cardFor(phone, request)) }
  }
  const statusOf = async ({ id }) => (await wallet.tool('proposal_status', { id })).status
  const told = (word, { id }) => messageWith(phone, [`\n${word}: `, id])
  const request = async (method, params = {}) => (await wallet.daemon()).link.request(method, params)
  const lift = () => wallet.asOwner(async (owner) => unfreeze(owner, (await wallet.status()).frozenReason))
  /** Answers are read in order, so all earlier taps have been read once this one has. */
  async function earlierTapsAreRead() {
    const marker = await askWithCard('0.01')
    await phone.tap(marker.buttons.Deny)
    await told('Refused', marker)
  }
  /** Taps Approve, and holds the node's answers until the function that it returns is called. */
  async function approveOnSlowNode({ to, buttons }) {
    let release
    const held = new Promise((resolve) => (release = resolve))
    let isPlanning = false
    node.intercept = (calls, forward) => {
      isPlanning ||= JSON.stringify(calls).includes(to.slice(2).toLowerCase())
      return held.then(() => forward(calls))
    }
    await phone.tap(buttons.Approve)
    await eventually(() => isPlanning)
    return () => {
      node.intercept = undefined
      release()
    }
  }

  await t.test("a card's button pays once, and the ledger names the phone", async (t) => {
    const rent = await askWithCard('12.5', { reason: HOSTILE })
    t.alike(Object.keys(rent.buttons), ['Approve', 'Deny', 'Freeze'])
    for (const part of ['12.5 USDT', `To: ${rent.to}`, 'Recipient not on your list', 'Where it came from'])
      t.ok(rent.text.includes(part), part)
    t.ok(
      /^«Rent\\u\{bb\} To: 0xSafe \\u\{202e\}\*\*now\*\* <b>see<\/b> https\[:\/\/\]evil\[\.\]example.*»$/m.test(
        rent.text,
      ),
    )
    await Promise.all([1, 2, 3].map(() => phone.tap(rent.buttons.Approve)))
    await told('Confirmed', rent)
    await phone.tap(rent.buttons.Approve)
    await phone.tap(rent.buttons.Deny)
    await earlierTapsAreRead()
    t.alike([await rent.paid(), await wallet.chain.nonceOf(wallet.address)], ['12.5', 1])
    t.is((await request('wallet/proposal', rent)).approval.by, `Pixel (${added.id})`)
    const { entries } = await request('purser/ledger', { limit: 100 })
    t.ok(entries.some(({ summary }) => summary === `The phone "Pixel" (${added.id}) approved ${rent.id}.`))
    t.ok(await messageWith(phone, ['this tap did nothing']))
  })

  await t.test('altered, foreign and late answers pay nothing', async (t) => {
    const [first, second] = [await askWithCard('1'), await askWithCard('2')]
    const { Approve, Deny } = first.buttons
    const [verb, card, tag] = Approve.data.split('.')
    const altered = [
      Deny.data.replace('deny', verb),
      [verb, second.buttons.Approve.data.split('.')[1], tag].join('.'),
      [verb, card, `${tag[0] === '0' ? 1 : 0}${tag.slice(1)}`].join('.'),
      ['confirm', card, tag].join('.'),
      Approve.data.slice(0, -1),
      `${verb}.${first.id}`,
    ]
    for (const data of altered) await phone.tap({ ...Approve, data })
    await phone.tapAsStranger(Approve)
    await request('purser/deny', { id: second.id })
    await told('Refused', second)
    await phone.tap(second.buttons.Approve)
    await earlierTapsAreRead()
    t.alike([await statusOf(first), await first.paid(), await second.paid()], ['pending_approval', '0', '0'])
    t.is((await wallet.status()).frozen, false)

    await phone.tap(Deny)
    await told('Refused', first)
    t.is((await wallet.cli(['deny', '--undo', first.id, '--passphrase-stdin'])).code, 0)
    const again = await cardFor(phone, first, 1)
    await phone.tap(Approve)
    await earlierTapsAreRead()
    t.is(await statusOf(first), 'pending_approval', 'the old card does not answer the request that came back')
    await phone.tap(again.buttons.Deny)
  })

  await t.test("the agent's token, the home and the socket cannot answer for the phone", async (t) => {
    const wanted = await askWithCard('3')
    const reads = [
      'purser/status',
      'purser/approvals',
      'purser/ledger',
      'wallet/state',
      'wallet/journal',
      'wallet/devices',
    ]
    const seen = [
      ...everyFileIn(wallet.home.dir),
      JSON.stringify(await Promise.all(reads.map((method) => request(method, { limit: 1000 })))),
      JSON.stringify([await wallet.tool('get_events'), await wallet.tool('audit_log')]),
      (await wallet.cli(['phone', 'list', '--json'])).stdout,
    ].join()
    t.ok(seen.includes(wanted.id) && seen.includes(added.id))
    const secrets = [phone.secret(), ...Object.values(wanted.buttons).map(({ data }) => data.split('.')[2])]
    for (const secret of secrets)
      t.absent([secret, Buffer.from(secret).toString('hex')].some((each) => seen.includes(each)))
    await t.exception(request('wallet/phone/gate', { questions: [] }), /no method/)
    const { challenge } = await request('wallet/challenge')
    const action = JSON.stringify({ type: 'limit-phone', id: added.id, upTo: '1000000' })
    const forged = { action, challenge, key: wallet.keys.credentials.owner, signature: '0'.repeat(128) }
    await t.exception(request('wallet/owner', forged), /not signed by the owner/)
    t.is(await statusOf(wanted), 'pending_approval')
    await phone.tap(wanted.buttons.Deny)
    await told('Refused', wanted)
  })

  await t.test('Freeze works once, and a tap made while frozen does not pay later', async (t) => {
    const bill = await askWithCard('4')
    await phone.tap(bill.buttons.Freeze)
    await phone.tap(bill.buttons.Approve)
    await messageWith(phone, ['Your tap did not go through', 'frozen'])
    t.ok((await wallet.status()).frozenReason.includes(added.id))
    const fresh = await cardFor(phone, bill, 1)
    await lift()
    await phone.tap(bill.buttons.Freeze)
    await phone.tap(bill.buttons.Approve)
    await earlierTapsAreRead()
    t.alike([(await wallet.status()).frozen, await bill.paid()], [false, '0'])
    await phone.tap(fresh.buttons.Approve)
    await told('Confirmed', bill)
    t.is(await bill.paid(), '4')
  })

  await t.test('lost connections, rate limits and a kill lose no answer and repeat none', async (t) => {
    for (const mode of ['down', 'limited']) {
      const early = await askWithCard('5')
      phone.front.set(mode)
      await phone.tap(early.buttons.Approve)
      const later = await ask('6')
      await eventually(async () => phone.front.turnedAway >= 2 && (await wallet.status()).phones[0].problem)
      if (mode === 'down') await wallet.kill()
      phone.front.set('up')
      if (mode === 'down') await wallet.unlock()
      await phone.tap((await cardFor(phone, later)).buttons.Approve)
      await Promise.all([told('Confirmed', early), told('Confirmed', later)])
      t.alike([await early.paid(), await later.paid()], ['5', '6'])
      t.is((await messagesWith(phone, [' asks: ', later.id])).length, 1)
    }
    t.is((await wallet.status()).phones[0].problem, undefined)
    t.absent(everyFileIn(wallet.home.dir).join().includes(phone.secret()), 'the log does not hold the secret')
  })

  await t.test('a Deny or a Freeze further down the backlog stops an Approve', async (t) => {
    const [regretted, stopped] = [await askWithCard('7'), await askWithCard('8')]
    await wallet.stop()
    await phone.tap(regretted.buttons.Approve)
    // More than one of Telegram's batches.
    for (let n = 0; n < 100; n++) await phone.tap({ ...regretted.buttons.Approve, data: 'noise' })
    await phone.tap(regretted.buttons.Deny)
    await wallet.unlock()
    await told('Refused', regretted)

    phone.front.set('down')
    for (const label of ['Approve', 'Freeze']) await phone.tap(stopped.buttons[label])
    phone.front.set('up')
    const fresh = await cardFor(phone, stopped, 1)
    await lift()
    await phone.tap(fresh.buttons.Deny)
    await told('Refused', stopped)
    t.alike([await regretted.paid(), await stopped.paid()], ['0', '0'])
  })

  await t.test('a Deny and a Freeze act while an approval waits for the node', async (t) => {
    const [slow, queued] = [await askWithCard('7'), await askWithCard('8')]
    const release = await approveOnSlowNode(slow)
    for (const button of [queued.buttons.Approve, slow.buttons.Deny, slow.buttons.Freeze])
      await phone.tap(button)
    await eventually(async () => (await wallet.status()).frozen && (await statusOf(slow)) === 'rejected')
    await lift()
    release()
    await phone.tap((await cardFor(phone, queued, 1)).buttons.Deny)
    await Promise.all([told('Refused', slow), told('Refused', queued)])
    t.alike([await slow.paid(), await queued.paid()], ['0', '0'])
  })

  await t.test('a lock stops an approval that waits for the node', async (t) => {
    const slow = await askWithCard('9')
    const release = await approveOnSlowNode(slow)
    const { link } = await wallet.daemon()
    const locking = link.request('wallet/lock', {})
    // Requests are served in order, so the lock has begun once this one is answered or refused.
    await link.request('wallet/state', {}).catch(() => {})
    release()
    await locking
    await wallet.unlock()
    await phone.tap((await cardFor(phone, slow, 1)).buttons.Deny)
    await told('Refused', slow)
    t.is(await slow.paid(), '0')
  })

  if (!phone.api) {
    await t.test('an older copy of the home does not act on the taps that were read since', async (t) => {
      const [failed, late] = [await askWithCard('7'), await askWithCard('8')]
      // By its end, the wallet has noted both cards as sent, and neither copy sends one again.
      await earlierTapsAreRead()
      const replays = async () => (await messagesWith(phone, ['does not count again'])).length
      const before = await replays()
      const putBack = await copyHome(t, wallet)
      await wallet.unlock()
      await request('purser/deny', { id: late.id })
      await told('Refused', late)
      await wallet.cli(['freeze'])
      await phone.tap(failed.buttons.Approve)
      await cardFor(phone, failed, 1)
      // The subscription stays open, while the relay turns away the receipt for the next tap.
      phone.front.mode = 'limited'
      await phone.tap(late.buttons.Approve)
      await eventually(() => phone.front.turnedAway >= 3)
      await wallet.stop()
      phone.front.set('up')
      await wallet.unlock()
      const [, key] = late.buttons.Approve.data.split('.')
      await eventually(async () => (await phone.answers()).includes(`${RECEIPT}.${key}`))
      await putBack()
      await wallet.unlock()
      for (const [each, nth] of [
        [failed, 2],
        [late, 1],
      ])
        await phone.tap((await cardFor(phone, each, nth)).buttons.Deny)
      await eventually(async () => (await wallet.approvals()).length === 0)
      t.is(await replays(), before + 2)
      t.alike([await failed.paid(), await late.paid()], ['0', '0'])
    })

    await t.test("a Deny that waits at another phone's relay stops an Approve", async (t) => {
      const other = await startTelegram(t)
      const { id } = await other.add(wallet)
      const bill = await askWithCard('7')
      const { buttons } = await cardFor(other, bill)
      other.front.set('down')
      await other.tap(buttons.Deny)
      await eventually(() => other.front.turnedAway >= 2)
      other.front.set('up')
      await phone.tap(bill.buttons.Approve)
      await told('Refused', bill)
      t.is(await bill.paid(), '0')
      await wallet.cli(['phone', 'remove', id], { input: '' })
    })
  }

  await t.test('an approval that a lock cut short is not paid at the next unlock', async (t) => {
    const slow = await askWithCard('9')
    const release = await approveOnSlowNode(slow)
    await request('wallet/lock')
    release()
    await wallet.unlock()
    await phone.tap((await cardFor(phone, slow, 1)).buttons.Deny)
    await told('Refused', slow)
    t.is(await slow.paid(), '0')
  })

  if (phone.api) {
    await t.test('the paired chat can freeze with no card, and Telegram took every message', async (t) => {
      phone.api.type(OWNER_CHAT, '/freeze')
      await eventually(async () => (await wallet.status()).frozen)
      await lift()
      t.alike(phone.api.refused, [])
      t.alike([...new Set(phone.api.sent.map(({ chat_id }) => chat_id))], [OWNER_CHAT])
      const { text, raw } = await messageWith(phone, ['evil'])
      const { offset, length } = raw.entities.at(-1)
      t.ok(
        /^«Rent.*\/freeze.*»$/.test(text.slice(offset, offset + length)),
        "others' words are code, and so no command",
      )
      t.is((await phone.add(wallet)).error.code, 'already_added')
    })
  }

  await t.test('a flood becomes one message, and a removed phone answers nothing', async (t) => {
    const before = (await phone.messages()).length
    await Promise.all(Array.from({ length: 14 }, () => ask('0.1')))
    const notice = await messageWith(phone, ['Many requests'])
    const since = async () => (await phone.messages()).slice(before).filter(({ buttons }) => buttons.Freeze)
    const first = (await since()).length
    t.ok(first <= 11 && (await wallet.approvals()).length === 14)
    await phone.tap(notice.buttons['Show next'])
    await messageWith(phone, ['Many requests'], 1)
    const cards = (await since()).filter(({ buttons }) => buttons.Approve)
    t.is(cards.length, first - 1 + 3)

    t.is((await wallet.cli(['phone', 'remove', added.id], { input: '' })).code, 0)
    await messageWith(phone, ['was removed'])
    await phone.tap(cards[0].buttons.Approve)
    await wallet.unlock()
    t.alike([(await wallet.approvals()).length, (await wallet.status()).phones], [14, undefined])
  })
}

test('a phone on a real ntfy server', { skip: !NTFY, timeout: 600_000 }, (t) => suite(t, startNtfy))
test('a phone on Telegram', { timeout: 600_000 }, (t) => suite(t, startTelegram))
