import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import test from 'brittle'
import { startUi } from '../../../../app/owner/ui/server.ts'
import { openApi, SESSION_HEADER, signedApi } from '../../../../shared/messages/ui-api.ts'
import { sleep } from '../../../../shared/time.ts'
import { eventually, PASSPHRASE, recipient, startWallet } from '../../../support/purser.js'

/** Unlike fetch, this can send any Host. */
function send(url, path, headers = {}, body = undefined) {
  const { hostname, port } = new URL(url)
  return new Promise((resolve, reject) => {
    request({ hostname, port, path, headers, method: body ? 'POST' : 'GET' }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: await text(response) }),
    )
      .on('error', reject)
      .end(body && JSON.stringify(body))
  })
}

function clientOf(url, token = new URL(url).searchParams.get('token')) {
  return async (method, params = {}, session = '', headers = {}) => {
    const all = { authorization: `Bearer ${token}`, [SESSION_HEADER]: session, ...headers }
    return JSON.parse((await send(url, '/ui/call', all, { method, params })).text)
  }
}

const codeOf = async (answer) => (await answer).error?.code

test("the owner's process and the dashboard", { timeout: 300_000 }, async (t) => {
  const wallet = await startWallet(t)
  const ui = await startUi(wallet.home)
  t.teardown(() => ui.close(), { order: -1 })
  const call = clientOf(ui.url)
  const dashboard = (await wallet.status()).url
  const paused = await wallet.pay('5', recipient(9))
  const [shown] = await wallet.approvals()
  const payment = { name: 'propose_payment', arguments: {} }

  await t.test('no data is served without the right token', async (t) => {
    for (const url of [ui.url, dashboard]) {
      for (const path of ['/ui/events', '/ui/ledger.csv', '/ui/../vault.json'])
        t.is((await send(url, path)).status, 401, path)
      t.is(await codeOf(clientOf(url, 'wrong')('wallet/balances')), 'unauthorized')
    }
  })

  await t.test("the agent's token opens nothing of the owner's", async (t) => {
    t.is(await codeOf(clientOf(ui.url, wallet.token())('wallet/balances')), 'unauthorized')
    const asAgent = clientOf(dashboard, wallet.token())
    t.ok((await asAgent('wallet/balances')).balances.length > 0)
    const owners = [
      ...Object.keys({ ...openApi, ...signedApi }),
      'companion/history',
      'purser/deny',
      'purser/stop',
    ]
    for (const method of owners)
      t.is(await codeOf(asAgent(method, { passphrase: PASSPHRASE })), 'forbidden', method)
    t.is(await codeOf(asAgent('tools/call', payment)), 'forbidden')
    t.alike((await asAgent('wallet/sealed')).sealed.settings.chains[0].rpc, [], "nor a node's URL")
  })

  await t.test('another Host or Origin is refused, whatever the token', async (t) => {
    const { port, origin } = new URL(ui.url)
    const foreign = [
      { host: `rebound.example:${port}` },
      { host: `localhost:${port}` },
      { origin: 'https://site.example' },
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
    ]
    for (const headers of foreign) {
      t.is(await codeOf(call('wallet/balances', {}, '', headers)), 'forbidden')
      t.is((await send(ui.url, '/', headers)).status, 403)
    }
    t.is((await send(dashboard, '/', foreign[0])).status, 403)
    t.absent(await codeOf(call('wallet/balances', {}, '', { origin })))
  })

  await t.test(
    'the page may load nothing from elsewhere, run no inline code and not be framed',
    async (t) => {
      for (const url of [ui.url, dashboard]) {
        const policy = (await send(url, '/')).headers['content-security-policy']
        for (const part of ["default-src 'none'", "frame-ancestors 'none'", 'require-trusted-types-for'])
          t.ok(policy.includes(part), part)
        t.absent(/unsafe|\*|https?:|data:/.test(policy))
      }
    },
  )

  await t.test(
    "the address's token cannot act for the owner, also while the owner is signed in",
    async (t) => {
      const { session } = await call('ui/signIn', { passphrase: PASSPHRASE })
      for (const method of [...Object.keys(signedApi), 'purser/stop', 'gate/read'])
        t.is(await codeOf(call(method, { shown }, 'a guess')), 'passphrase_needed', method)
      t.is(await codeOf(call('tools/call', payment)), 'passphrase_needed')
      t.is(
        await codeOf(call('ui/phrase', { passphrase: '' }, session)),
        'wrong_passphrase',
        'nor a session get the phrase',
      )
      t.is(
        await codeOf(call('ui/create', { passphrase: 'an agent made this up', policy: '' })),
        'wallet_exists',
      )
      t.is((await wallet.approvals()).length, 1)
    },
  )

  await t.test('an approval that differs from what was shown is not approved', async (t) => {
    const counts = []
    t.teardown(ui.onApprovals(({ length }) => counts.push(length)))
    const { session } = await call('ui/signIn', { passphrase: PASSPHRASE })
    const other = { ...shown, action: { ...shown.action, amount: '0.5' } }
    t.is(await codeOf(call('ui/approve', { shown: other }, session)), 'not_as_shown')
    t.is(await codeOf(call('ui/approve', { shown, remember: 'Payee 0' }, session)), 'invalid_name')
    t.is((await call('ui/approve', { shown }, session)).proposal.id, paused.id)
    await eventually(() => counts.length === 2)
    t.alike(counts, [1, 0])
  })

  await t.test('the keys are dropped when they lie idle', async (t) => {
    const brief = await startUi(wallet.home, { idleMs: 50 })
    t.teardown(() => brief.close())
    const { session } = await clientOf(brief.url)('ui/signIn', { passphrase: PASSPHRASE })
    await sleep(100)
    t.is(await codeOf(clientOf(brief.url)('ui/say', { text: 'Hello' }, session)), 'passphrase_needed')
  })

  await t.test('the keys are dropped when the wallet is locked from anywhere', async (t) => {
    const { session } = await call('ui/signIn', { passphrase: PASSPHRASE })
    t.is((await call('ui/say', { text: 'Hello' }, session)).from, 'owner')
    await wallet.cli(['lock'])
    await eventually(
      async () => (await codeOf(call('ui/say', { text: 'Hello' }, session))) === 'passphrase_needed',
    )
  })
})
