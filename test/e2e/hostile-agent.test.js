// The agent here has its token, the socket, and every file in the home.
import { once } from 'node:events'
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { createConnection, createServer } from 'node:net'
import { join } from 'node:path'
import { mnemonicToEntropy } from '@scure/bip39'
import { wordlist } from '@scure/bip39/wordlists/english.js'
import test from 'brittle'
import { Wallet } from 'ethers'
import crypto from 'hypercore-crypto'
import { readDraft, readSealed } from '../../app/home/drafts.ts'
import { approve, seal } from '../../app/owner/actions.ts'
import { addingRecipient, amended } from '../../app/owner/remember.ts'
import { signAction } from '../../shared/messages/owner-proof.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { startChain } from '../support/chain.js'
import {
  configFor,
  createHome,
  eventually,
  PASSPHRASE,
  policyWith,
  recipient,
  rules,
  startWallet,
  TEN_A_DAY,
} from '../support/purser.js'

const A_MILLION = policyWith(['type: max_per_day, symbol: USDT, amount: 1000000'], { trusted: 100 })
const THIEF = recipient(99)

const filesOf = (dir) =>
  readdirSync(dir, { recursive: true })
    .map((file) => join(dir, file))
    .filter((file) => statSync(file).isFile())

test('the agent cannot approve', async (t) => {
  const wallet = await startWallet(t)
  const daemon = await wallet.daemon()
  const [small, large] = [await wallet.pay('1', THIEF), await wallet.pay('900', THIEF)]
  const [smallCard, largeCard] = await wallet.approvals()

  const forged = crypto.keyPair()
  const vault = JSON.parse(readFileSync(wallet.home.vault, 'utf8'))
  writeFileSync(wallet.home.vault, JSON.stringify({ ...vault, owner: forged.publicKey.toString('hex') }))
  await t.exception(
    approve({ daemon, signing: forged }, largeCard),
    /not signed by the owner/,
    'with its own key',
  )
  await t.exception(wallet.unlock(), /vault.json was altered/)
  writeFileSync(wallet.home.vault, JSON.stringify(vault))
  await wallet.unlock()

  const owner = { daemon: await wallet.daemon(), signing: wallet.keys.signing }
  await t.exception(
    approve(owner, { ...smallCard, id: large.id }),
    /not what was shown/,
    'by showing the owner another card',
  )

  const { challenge } = await owner.daemon.wallet('challenge', {})
  const signed = signAction(owner.signing, challenge, {
    type: 'approve',
    id: small.id,
    shown: digestOf(smallCard),
  })
  const action = JSON.stringify({ type: 'approve', id: large.id, shown: digestOf(largeCard) })
  await t.exception(
    owner.daemon.wallet('owner', { ...signed, action }),
    /not signed by the owner/,
    'by editing a signed action',
  )
  await owner.daemon.wallet('owner', signed)
  await t.exception(owner.daemon.wallet('owner', signed), /used before/, 'by replaying one')

  const headers = { authorization: `Bearer ${wallet.token()}` }
  for (const method of ['purser/approve', 'wallet/owner', 'wallet/challenge']) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method })
    const response = await fetch(`${(await wallet.status()).url}/mcp`, { method: 'POST', headers, body })
    t.is((await response.json()).error.code, -32601, `${method} over HTTP`)
  }
  await wallet.outcome(small)
  t.is(await wallet.chain.balanceOf(THIEF, 'USDT'), '1')
})

test('the agent cannot raise a limit, or redirect a token or an RPC URL', async (t) => {
  const wallet = await startWallet(t, {
    policy: policyWith(TEN_A_DAY),
    funds: { USDT: '1000', XAUT: '1000', ETH: '1' },
  })
  const { home, chain } = wallet
  const other = await startChain(t)
  const genuine = readSealed(home)
  const tokens = { USDT: chain.tokens.XAUT, XAUT: chain.tokens.USDT }
  writeFileSync(home.policy, A_MILLION)
  writeFileSync(home.config, JSON.stringify(configFor([other], { chains: { ethereum: { tokens } } })))
  const draft = await readDraft(home)
  writeFileSync(home.sealed, JSON.stringify({ ...genuine, ...draft }))

  await t.exception(
    seal({ daemon: await wallet.daemon(), signing: crypto.keyPair() }, draft, genuine),
    /not signed by the owner/,
  )
  await t.exception(
    wallet.seal(),
    /not the one that the draft was compared with/,
    'nor hide its edits from the owner',
  )
  await wallet.unlock()
  t.alike(readSealed(home), genuine)
  t.alike(rules(await wallet.pay('11')), ['max_per_day'])
  await wallet.outcome(await wallet.pay('5'))
  t.is(await chain.balanceOf(recipient(0), 'USDT'), '5')
  t.is(await chain.balanceOf(recipient(0), 'XAUT'), '0')
})

test('the agent cannot read the seed, from a file or from the daemon', async (t) => {
  const wallet = await startWallet(t)
  await wallet.outcome(await wallet.pay('1'))
  const { privateKey, mnemonic } = Wallet.fromPhrase(wallet.phrase)
  const entropy = Buffer.from(mnemonicToEntropy(wallet.phrase, wordlist)).toString('hex')
  const keys = [
    entropy,
    privateKey.slice(2),
    mnemonic.computeSeed().slice(2),
    wallet.keys.credentials.vaultKey,
  ]
  const secrets = [PASSPHRASE, wallet.phrase, ...keys, ...keys.map((key) => Buffer.from(key, 'hex'))]
  const { pids } = await wallet.status()
  const exposed =
    process.platform === 'linux'
      ? Object.values(pids).flatMap((pid) => [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`])
      : []
  for (const file of [...filesOf(wallet.home.dir), ...exposed]) {
    const content = readFileSync(file)
    t.absent(
      secrets.some((secret) => content.includes(secret)),
      file,
    )
  }
  const { link } = await wallet.daemon()
  for (const method of ['export', 'wallet/export', 'wallet/unlock']) {
    await t.exception(
      link.request(method, { vaultKey: wallet.keys.credentials.vaultKey }),
      /no method/,
      method,
    )
  }
})

test('the agent cannot open a debugger with a signal', { skip: process.platform === 'win32' }, async (t) => {
  const wallet = await createHome(t)
  await wallet.unlock()
  const { pids } = await wallet.status()
  for (const pid of [pids.daemon, pids.wallet]) process.kill(pid, 'SIGUSR1')
  await eventually(async () => (await wallet.status()).locked)
  const log = readFileSync(wallet.home.log, 'utf8')
  t.ok(/isolate ended with code 1/.test(log), 'the isolate ends, and not with a core dump')
  t.absent(/debugger/i.test(log))
})

test('the agent cannot have another recipient remembered than the one shown', async (t) => {
  const wallet = await startWallet(t)
  await wallet.pay('1', recipient(50))
  const [shown] = await wallet.approvals()
  const sealed = readSealed(wallet.home)
  t.ok(amended(sealed, addingRecipient(shown, 'Plumber')).text.includes(recipient(50)))
  t.exception(() => addingRecipient({ ...shown, recipient: THIEF }, 'Plumber'), /not whom it pays/)
})

test('the agent cannot catch the passphrase by listening on the socket', async (t) => {
  const wallet = await startWallet(t)
  const { socket } = wallet.home
  const heard = []
  // It stands between the owner and the real daemon, so that all seems well.
  const hidden = `${socket}.real`
  renameSync(socket, hidden)
  const listener = createServer((client) => {
    client.on('data', (chunk) => heard.push(chunk))
    const daemon = createConnection(hidden)
    for (const end of [client, daemon]) end.on('error', () => {})
    client.pipe(daemon).pipe(client)
  })
  await once(listener.listen(socket), 'listening')
  t.teardown(() => listener.close())

  t.is(
    (
      await wallet.cli([
        'send',
        '1',
        'USDT',
        '--to',
        recipient(0),
        '--chain',
        'ethereum',
        '--passphrase-stdin',
      ])
    ).code,
    0,
  )
  t.is((await wallet.cli(['unlock', '--passphrase-stdin'])).code, 0)
  const all = Buffer.concat(heard)
  t.ok(all.includes('signature'), 'it did hear the owner')
  const { credentials, signing } = wallet.keys
  for (const secret of [PASSPHRASE, credentials.vaultKey, signing.secretKey.toString('hex', 0, 32)])
    t.absent(all.includes(secret))
  t.is((await wallet.status()).locked, false)
})

for (const imported of [false, true]) {
  test(`the agent cannot refill a budget by restoring an older store${imported ? ' of an imported wallet' : ''}`, async (t) => {
    const chain = await startChain(t)
    const phrase = imported ? Wallet.createRandom().mnemonic.phrase : undefined
    const wallet = await createHome(t, { chains: [chain], policy: policyWith(TEN_A_DAY), phrase })
    const { dir } = wallet.home
    const copy = `${dir}-older`
    cpSync(dir, copy, { recursive: true })
    t.teardown(() => rmSync(copy, { recursive: true }))
    await chain.fund(wallet.address, { USDT: '100', ETH: '1' })
    await wallet.unlock()
    await wallet.outcome(await wallet.pay('10'))

    // Twice, the second time to be rid of the freeze that the first brought.
    for (const _ of [1, 2]) {
      await wallet.stop()
      rmSync(dir, { recursive: true })
      cpSync(copy, dir, { recursive: true })
      t.ok(/the journal lacks 1/.test((await wallet.unlock()).frozenReason))
      t.is(rules(await wallet.pay('10'))[0], 'frozen')
    }
    t.is(await chain.balanceOf(recipient(0), 'USDT'), '10')
  })
}

test('the agent cannot refill a budget by removing the store', async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(TEN_A_DAY) })
  await wallet.outcome(await wallet.pay('10'))
  await wallet.stop()
  for (const name of ['journal', 'journal.length']) rmSync(join(wallet.home.dir, name), { recursive: true })
  t.is((await wallet.unlock()).frozen, true)
  await t.exception(wallet.pay('10'), /No policy is sealed/)
})
