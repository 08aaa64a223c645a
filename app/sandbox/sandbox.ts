import { once } from 'node:events'
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PurserError } from '../../shared/errors.ts'
import { assetsOf, type Chain, findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { quote } from '../../shared/wording/text.ts'
import { stopDaemon } from '../daemon/client.ts'
import { findHome, type Home } from '../home/home.ts'
import type { OwnerKeys } from '../owner/keys.ts'
import { type LocalChain, startLocalChain } from './chain.ts'
import { createWallet, type Drafts, freePort, newOwner, openWallet, type SandboxWallet } from './wallet.ts'

const TOKENS_EACH = '100000'
const COINS_EACH = '100'
// Budgets, deadlines and prices go by block time, which stands still on a chain that nobody uses.
const IDLE_BLOCK_MS = 15_000

export interface Description extends SandboxWallet {
  chains: Record<string, { rpc: string; chainId: number; tokens: Record<string, string> }>
  peers?: SandboxWallet[]
  x402?: { url: string; payTo: string }
}

/** What a part adds to a sandbox. `index` is 0 for the first wallet, and higher for its peers. */
export interface Hooks {
  /** Edits a wallet's config and policy before they are sealed. */
  configure?(drafts: Drafts, index: number): void | Promise<void>
  /** The wallet is funded and unlocked. */
  walletReady?(wallet: SandboxWallet, index: number): void | Promise<void>
  /** Adds to what the sandbox prints. */
  describe?(description: Description): void
  stop?(): void | Promise<void>
}

/** Called once the chains run, and before there is a wallet. */
export type Part = (context: { chains: LocalChain[]; wallets: number }) => Promise<Hooks | undefined>

export interface SandboxOptions {
  /** An empty folder, which is kept. Without it, a temporary one is made and removed. */
  home?: string
  policy: string
  port: number
  /** By default, every built-in EVM chain. */
  chains?: readonly Chain[]
  wallets?: number
  parts?: readonly Part[]
}

export interface Sandbox {
  description: Description
  chains: LocalChain[]
  keys: OwnerKeys
}

/** Takes what to do when the sandbox stops. The last to be given runs first. */
export type Defer = (cleanUp: () => unknown) => void

function requireEmpty({ dir }: Home): void {
  if (!existsSync(dir) || (statSync(dir).isDirectory() && readdirSync(dir).length === 0)) return
  throw new PurserError(
    'home_not_empty',
    `${quote(dir)} is not an empty folder, and a sandbox always makes a new wallet.`,
    'Name an empty folder with --home, or leave out --home and PURSER_HOME for a temporary one.',
  )
}

function temporaryHome(defer: Defer): Home {
  const dir = mkdtempSync(join(tmpdir(), 'purser-sandbox-'))
  defer(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }))
  return findHome(dir)
}

async function startChains(chains: readonly Chain[], defer: Defer): Promise<LocalChain[]> {
  const starts = chains.map(async (chain) => {
    const local = await startLocalChain(chain)
    const mineUnlessHeld = async () => (await local.rpc('anvil_getAutomine')) && local.rpc('evm_mine')
    // A chain that someone has stopped needs no blocks.
    const timer = setInterval(() => mineUnlessHeld().catch(() => clearInterval(timer)), IDLE_BLOCK_MS)
    defer(local.stop)
    defer(() => clearInterval(timer))
    return local
  })
  // When one fails, the others must be known before they can be stopped.
  await Promise.allSettled(starts)
  return Promise.all(starts)
}

function configOf(chains: LocalChain[], port: number): Drafts['config'] {
  const settings = KNOWN_CHAINS.map(({ name }) => {
    const local = chains.find((chain) => chain.name === name)
    return [name, local ? { rpc: [local.url], confirmations: 1 } : { enabled: false }]
  })
  return { schemaVersion: 1, mode: 'enforce', http: { port }, chains: Object.fromEntries(settings) }
}

function fund(chain: LocalChain, address: string): Promise<void> {
  const assets = assetsOf(findChain(KNOWN_CHAINS, chain.name))
  const amounts = assets.map((asset) => [asset.symbol, asset.address ? TOKENS_EACH : COINS_EACH])
  return chain.fund(address, Object.fromEntries(amounts))
}

async function start(options: SandboxOptions, defer: Defer): Promise<Sandbox> {
  const { policy, wallets = 1, parts = [] } = options
  const firstHome = options.home ? findHome(options.home) : temporaryHome(defer)
  requireEmpty(firstHome)
  const owner = newOwner()
  const chains = await startChains(
    options.chains ?? KNOWN_CHAINS.filter(({ family }) => family === 'evm'),
    defer,
  )

  const hooks: Hooks[] = []
  for (const part of parts) {
    const added = (await part({ chains, wallets })) ?? {}
    hooks.push(added)
    defer(() => added.stop?.())
  }

  async function addWallet(home: Home, port: number, index: number): Promise<SandboxWallet> {
    const drafts = { config: configOf(chains, await freePort(port)), policy }
    for (const each of hooks) await each.configure?.(drafts, index)
    const address = await createWallet(home, await owner, drafts)
    await Promise.all(chains.map((chain) => fund(chain, address)))
    defer(() => stopDaemon(home))
    const wallet = await openWallet(home, await owner, address)
    for (const each of hooks) await each.walletReady?.(wallet, index)
    return wallet
  }

  const first = await addWallet(firstHome, options.port, 0)
  const peers: SandboxWallet[] = []
  for (let index = 1; index < wallets; index++) peers.push(await addWallet(temporaryHome(defer), 0, index))

  const described = chains.map(({ name, url, chainId, tokens }) => [name, { rpc: url, chainId, tokens }])
  const description = { ...first, chains: Object.fromEntries(described), ...(wallets > 1 && { peers }) }
  for (const each of hooks) each.describe?.(description)
  return { description, chains, keys: (await owner).keys }
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/**
 * Runs `use` in a new sandbox, then stops all that the sandbox started, also after a failure. A signal
 * ends `use` early; during start-up it waits its turn, so that nothing is left half started.
 */
export async function withSandbox(
  options: SandboxOptions,
  use: (sandbox: Sandbox, defer: Defer) => Promise<void>,
): Promise<{ interrupted: boolean }> {
  const cleanUps: (() => unknown)[] = []
  const defer: Defer = (cleanUp) => cleanUps.push(cleanUp)
  const stopping = new AbortController()
  const interrupt = (): void => stopping.abort()
  for (const signal of STOP_SIGNALS) {
    process.on(signal, interrupt)
    defer(() => process.off(signal, interrupt))
  }

  const failures: unknown[] = []
  const attempt = (work: () => unknown) =>
    Promise.resolve()
      .then(work)
      .catch((error) => failures.push(error))
  await attempt(async () => {
    const sandbox = await start(options, defer)
    if (!stopping.signal.aborted) await Promise.race([use(sandbox, defer), once(stopping.signal, 'abort')])
  })
  for (let cleanUp = cleanUps.pop(); cleanUp; cleanUp = cleanUps.pop()) await attempt(cleanUp)

  // Ctrl-C reaches the chains as well, and what fails for that reason is no news.
  const interrupted = stopping.signal.aborted
  if (failures.length > 0 && !interrupted) throw failures[0]
  return { interrupted }
}
