import { fork } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { devNull } from 'node:os'
import { text } from 'node:stream/consumers'
import { concat, parseEther, toQuantity, Wallet, ZeroHash } from 'ethers'
import { transact } from '../../../app/sandbox/operator.ts'
import { ENTRY_POINT } from '../../../shared/families/evm/gasless.ts'
import { artifact } from '../contract.js'
import { deployPaymaster } from './paymaster.js'

/** Anvil comes with it. With these salts it puts the contracts at their mainnet addresses. */
const CREATE2_DEPLOYER = '0x4e59b44847b379578588920ca78fbf26c0b4956c'
const SALTS = {
  EntryPoint: '0x0a59dbff790c23c976a548690c27297883cc66b4c67024f9117b0238995e35e9',
  Simple7702Account: ZeroHash,
}

async function deployEntryPoint(chain) {
  for (const [name, salt] of Object.entries(SALTS)) {
    const { bytecode } = artifact(`@account-abstraction/contracts/artifacts/${name}.json`)
    await transact(chain, { to: CREATE2_DEPLOYER, data: concat([salt, bytecode]) })
  }
}

/** Alto would deploy these itself, but at fees that a local chain refuses. */
async function deploySimulations(chain, file, name = file) {
  const { bytecode } = artifact(`@pimlico/alto/esm/contracts/${file}.sol/${name}.json`)
  return (await transact(chain, { data: bytecode.object })).contractAddress
}

async function startAlto(chain, moreFlags) {
  const executor = Wallet.createRandom()
  await chain.rpc('anvil_setBalance', executor.address, toQuantity(parseEther('1000')))
  const flags = {
    'rpc-url': chain.url,
    entrypoints: ENTRY_POINT,
    'executor-private-keys': executor.privateKey,
    'deploy-simulations-contract': false,
    'pimlico-simulation-contract': await deploySimulations(chain, 'PimlicoSimulations'),
    'entrypoint-simulation-contract-v8': await deploySimulations(
      chain,
      'EntryPointSimulations',
      'EntryPointSimulations08',
    ),
    // Safe mode needs a JavaScript tracer, which anvil lacks.
    'safe-mode': false,
    'block-time': 100,
    'min-bundle-interval': 20,
    'max-bundle-interval': 50,
    'log-level': 'error',
    json: true,
    ...moreFlags,
  }
  const child = fork(
    new URL('alto.js', import.meta.url),
    Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    // Alto takes settings from the environment and from a .env file, among them a host to report errors to.
    { execArgv: [], env: { DOTENV_CONFIG_PATH: devNull }, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] },
  )
  const complaint = text(child.stderr)
  const exited = once(child, 'exit')
  const [listening] = await Promise.race([once(child, 'message'), exited.then(() => [])])
  if (!listening) throw new Error(`The bundler did not start: ${(await complaint).slice(0, 500)}`)
  return {
    url: `http://${listening.address}:${listening.port}`,
    async stop() {
      child.kill('SIGKILL')
      await exited
    },
  }
}

/**
 * The real EntryPoint, account, bundler and token paymaster on a local chain. As at a provider, one URL
 * serves both the bundler's methods and the paymaster's.
 */
export async function startBundler(chain, altoFlags) {
  await deployEntryPoint(chain)
  const paymaster = await deployPaymaster(chain)
  const alto = await startAlto(chain, altoFlags)

  async function answer(call) {
    const { id, method, params } = call
    if (!Object.hasOwn(paymaster.methods, method)) {
      const headers = { 'content-type': 'application/json' }
      return (await fetch(alto.url, { method: 'POST', headers, body: JSON.stringify(call) })).json()
    }
    try {
      return { jsonrpc: '2.0', id, result: await paymaster.methods[method](...params) }
    } catch ({ message }) {
      return { jsonrpc: '2.0', id, error: { code: -32602, message } }
    }
  }

  const server = createServer(async (request, response) => {
    try {
      const body = JSON.parse(await text(request))
      const answers = await (Array.isArray(body) ? Promise.all(body.map(answer)) : answer(body))
      response.setHeader('content-type', 'application/json').end(JSON.stringify(answers))
    } catch {
      response.writeHead(400).end()
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    altoUrl: alto.url,
    paymaster,
    stop() {
      server.close().closeAllConnections()
      return alto.stop()
    },
  }
}
