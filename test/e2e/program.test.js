import { execFile } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import test from 'brittle'
import { findHome } from '../../app/home/home.ts'
import { built } from '../../app/home/install.ts'
import { eventually, PURSER, policyWith, purser, recipient } from '../support/purser.js'
import { startSandbox } from '../support/sandbox.js'
import { newUser } from '../support/user.js'

const { connect, PurserError } = await import(built('client.js'))

const example = (language) =>
  new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(readFileSync('docs/agents.md', 'utf8'))[1]
const errorOf = (work) => work.then(() => undefined).catch((error) => error)

/** A project that has the client's two files and none of the package's dependencies. */
function installClient(user) {
  const folder = join(user.project, 'node_modules', 'purser-wallet')
  mkdirSync(join(folder, 'dist'), { recursive: true })
  for (const file of ['package.json', 'dist/client.js', 'dist/client.d.ts'])
    copyFileSync(file, join(folder, file))
  symlinkSync(PURSER, join(user.project, 'purser'))
}

test('a program, a CI job and a named agent use the wallet', { timeout: 240_000 }, async (t) => {
  const user = newUser(t)
  const limits = [
    'type: max_per_day, symbol: USDT, amount: 100',
    'type: max_unvouched_per_day, symbol: USDT, amount: 1',
    'type: max_per_tx, symbol: USDT, amount: 3, agent: ci',
  ]
  const sandbox = await startSandbox(t, ['--policy', user.write('policy.yaml', policyWith(limits))])
  const { url, home } = sandbox
  const cli = (...args) =>
    purser([...args, '--home', home, '--json', '--passphrase-stdin'], { input: sandbox.passphrase })
  const { token } = (await cli('agent', 'add', 'ci')).json
  installClient(user)
  const env = {
    ...user.env,
    PATH: `${user.project}:${user.env.PATH}`,
    PURSER_URL: url,
    PURSER_TOKEN: `${token}\n`,
    PAYEE: 'Payee 0',
    RELEASE: '1.4',
  }
  const run = (command, ...args) => promisify(execFile)(command, args, { cwd: user.project, env })

  await t.test("the docs' program and job pay once between them, as the token's agent", async (t) => {
    t.is((await run('node', user.write('project/pay.mjs', example('js')))).stdout, 'confirmed\n')
    const { stdout, stderr } = await run('sh', '-c', example('sh'))
    t.ok(stdout.includes('99997.5'), stdout)
    t.ok(stderr.includes('SANDBOX'))
    const { entries } = (await cli('ledger', '--type', 'proposal.confirmed')).json
    t.alike(
      entries.map(({ proposal }) => [proposal.agent, proposal.action.to]),
      [['ci', recipient(0)]],
    )
  })

  await t.test("the types take a tool's own arguments and no others", async (t) => {
    const program = `import { connect } from 'purser-wallet/client'
      const purser = await connect()
      const { balance } = await purser.call('wallet_balance', { chain: 'ethereum', symbol: 'USDT' })
      const { limits } = await purser.call('policy_status')
      const { paid, payment } = await purser.fetch('https://example.com', { maxAmount: balance })
      export const seen: [number, boolean, string | undefined] = [limits.length, paid, payment?.action.amount]
      // @ts-expect-error
      await purser.call('wallet_balance', { chain: 'ethereum' })
      // @ts-expect-error
      await purser.call('wallet_balance')
      // @ts-expect-error
      await purser.call('no_such_tool', {})
      // @ts-expect-error
      payment?.status === 'paid'`
    const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023']
    const file = user.write('project/typed.mts', program)
    t.absent((await errorOf(run(resolve('node_modules/.bin/tsc'), ...options, file)))?.stdout)
  })

  await t.test('each command of the agent takes --agent and --url', async (t) => {
    const remote = ['--url', url, '--token-file', user.write('token', token), '--json']
    const pay = ['pay', '4', 'USDT', '--to', 'Payee 1', '--chain', 'ethereum']
    for (const { json } of [await user.run([...pay, ...remote]), await cli(...pay, '--agent', 'ci')])
      t.alike([json.agent, json.status, json.network], ['ci', 'rejected', 'sandbox'])
    t.is((await cli(...pay, '--agent', 'nobody')).json.error.code, 'not_found')
    t.is((await user.run(['address', ...remote])).json.address, sandbox.address)
    t.is((await user.run(['fetch', sandbox.x402.url, ...remote])).json.payment.agent, 'ci')
    t.ok((await user.run(['policy', 'limits', ...remote])).json.limits.some(({ agent }) => agent === 'ci'))
  })

  await t.test('fetch pays and gives a standard Response', async (t) => {
    const client = await connect({ home, agent: 'ci' })
    t.teardown(client.close)
    const response = await client.fetch(new URL(sandbox.x402.url))
    t.alike([response.ok, response.paid, response.payment.agent], [true, true, 'ci'])
    t.is((await response.json()).city, 'Lisbon')
    const capped = await client.fetch(sandbox.x402.url, { maxAmount: '0.001' })
    t.alike([capped.status, capped.paid], [402, false])
  })

  await t.test('mistakes name their cause, and a client outlasts a restart', async (t) => {
    const codeOf = async (options) => (await errorOf(connect(options))).code
    t.is(await codeOf({ url, token: 'purser_wrong' }), 'unauthorized')
    t.is(await codeOf({ url: undefined, token: undefined }), 'usage', 'unset variables reach no local wallet')
    t.is(await codeOf({ home: findHome(user.home).dir }), 'not_initialized')

    const client = await connect({ home })
    const error = await errorOf(client.call('wallet_balance', { chain: 'ethereum' }))
    t.alike([error instanceof PurserError, error.code], [true, 'invalid_arguments'])
    await cli('unlock')
    await eventually(() =>
      client.call('agent_state').then(
        ({ status }) => status === 'ready',
        () => false,
      ),
    )
    await client.close()
    t.is((await errorOf(client.call('agent_state'))).code, 'closed')
  })
})
