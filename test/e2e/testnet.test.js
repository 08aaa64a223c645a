import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { readSealed } from '../../app/home/drafts.ts'
import { findHome } from '../../app/home/home.ts'
import { seal } from '../../app/owner/actions.ts'
import { draftTestnet } from '../../app/owner/vault.ts'
import { startLocalChain } from '../../app/sandbox/chain.ts'
import { TESTNET_CHAINS } from '../../shared/config/network.ts'
import { KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { overStdio } from '../support/mcp.js'
import { createHome, PASSPHRASE, startWallet } from '../support/purser.js'
import { newUser } from '../support/user.js'

const editVault = ({ vault }, change) =>
  writeFileSync(vault, JSON.stringify({ ...JSON.parse(readFileSync(vault, 'utf8')), ...change }))

// Nothing here starts a daemon, which would call the public test networks.
test('init --network testnet makes a home and a port of its own', { timeout: 120_000 }, async (t) => {
  const user = newUser(t)
  const env = { PATH: user.env.PATH, HOME: user.dir }
  const run = (args) => user.run(args, { env, input: `${PASSPHRASE}\n` })
  const { stdout, stderr } = await run(['init', '--network', 'testnet', '--passphrase-stdin'])
  t.ok(stderr.includes('TESTNET'))
  t.ok(/Faucets.*USDT on sepolia +https:.*purser unlock --network testnet/s.test(stdout))

  const { network, home, unappliedDraft } = (await run(['status', '--network', 'Testnet', '--json'])).json
  t.alike([network, home.endsWith('purser-testnet'), unappliedDraft], ['testnet', true, false])
  t.is(JSON.parse(user.read(join(home, 'config.json'))).http.port, 3430)
  const { chains } = JSON.parse(user.read(join(home, 'sealed.json'))).settings
  t.alike(chains, TESTNET_CHAINS)
  t.absent(existsSync(home.replace(/-testnet$/, '')), 'the usual home is left for real money')
  t.is((await run(['status', '--network', 'mainnet', '--home', home])).code, 2)
})

test('a testnet wallet', { timeout: 180_000 }, async (t) => {
  const chain = await startLocalChain(TESTNET_CHAINS[0])
  t.teardown(chain.stop, { order: Number.POSITIVE_INFINITY })
  const wallet = await startWallet(t, { chains: [chain], testnet: true, config: { network: 'testnet' } })

  await t.test('pays on Sepolia, and marks each tool result and command', async (t) => {
    const { status, network } = await wallet.outcome(await wallet.pay('5', undefined, { chain: 'sepolia' }))
    t.alike([status, network], ['confirmed', 'testnet'])
    const client = await overStdio(t, wallet.home)
    const { structuredContent, content } = await client.callTool({
      name: 'wallet_balance_all',
      arguments: {},
    })
    t.alike([structuredContent.network, JSON.parse(content[0].text).network], ['testnet', 'testnet'])
    const { tools } = await client.listTools()
    const declares = ({ outputSchema: { properties, required = [] } }) =>
      properties.network.enum.includes('testnet') && !required.includes('network')
    t.ok(tools.every(declares), 'each output schema declares the mark as optional')
    const { stdout, stderr } = await wallet.cli(['token'])
    t.alike([stdout.trim(), stderr.includes('TESTNET')], [wallet.token(), true])
    t.is((await wallet.cli(['approvals', '--json'])).json.network, 'testnet')
  })

  await t.test('is never sealed onto a chain with real money, whatever its config says', async (t) => {
    const base = readSealed(wallet.home)
    for (const real of KNOWN_CHAINS) {
      const draft = {
        text: base.text,
        policy: base.policy,
        settings: { chains: [{ ...real, rpc: [chain.url] }] },
      }
      await t.exception(
        wallet.asOwner((owner) => seal(owner, draft, base)),
        /only test networks/,
      )
    }
    editVault(wallet.home, { testnet: false })
    await t.exception(wallet.unlock(), /was altered/)
  })
})

test('the app is readied to make a testnet wallet, and init makes no real one there', async (t) => {
  const user = newUser(t)
  draftTestnet(findHome(user.home))
  const { code, stderr } = await user.run(['init', '--passphrase-stdin'], { input: `${PASSPHRASE}\n` })
  t.alike([code, /is for a testnet/.test(stderr)], [3, true])
})

test('no edit in the home makes an open wallet with real money look like a testnet', async (t) => {
  const wallet = await createHome(t)
  await wallet.unlock()
  editVault(wallet.home, { testnet: true })
  writeFileSync(wallet.home.config, JSON.stringify({ network: 'testnet', http: { port: 0 } }))
  await (await wallet.daemon()).call('purser/reload', {})
  t.absent((await wallet.tool('policy_status')).network)
  t.is((await wallet.cli(['approvals'])).stderr, '')
  await t.exception(wallet.unlock(), /was altered/)
})
