import { TESTNET_CHAINS } from '../../shared/config/network.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import { type ErrorBody, errorBody } from '../../shared/errors.ts'
import { SOLANA } from '../../shared/families/solana/chains.ts'
import type { OptionalNetwork } from '../../shared/messages/networks-api.ts'
import { type Chain, findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { type Owner, seal } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { setChain, setChainKey } from './settings.ts'

async function sealedVersion(home: Home, { daemon }: Owner): Promise<Sealed> {
  const { sealed } = await daemon.wallet('sealed', {})
  if (!sealed) throw notInitialized()
  // A config.json that cannot be edited is refused before anything is sealed.
  if (!isPaired(home)) readConfig(home.config)
  return sealed
}

function sealChains(owner: Owner, base: Sealed, chains: Chain[]): Promise<unknown> {
  const { text, policy, settings } = base
  return seal(owner, { text, policy, settings: { ...settings, chains } }, base)
}

/**
 * Seals the version in force again with one setting of a chain changed, and writes it to config.json too.
 * Nothing else of the drafts is sealed, since an agent may have written them.
 */
export async function sealChainSetting(
  home: Home,
  owner: Owner,
  name: string,
  key: 'gasless' | 'reserve',
  valueFor: (chain: Chain) => string | undefined,
): Promise<Chain> {
  const sealed = await sealedVersion(home, owner)
  const { chains } = sealed.settings
  const before = findChain(chains, name)
  const after = { ...before, [key]: valueFor(before) }
  if (after[key] !== before[key]) await sealChains(owner, sealed, chains.with(chains.indexOf(before), after))
  if (!isPaired(home)) await setChainKey(home, after.name, key, after[key])
  return after
}

const isBuiltIn = ({ name }: Chain): boolean =>
  [...KNOWN_CHAINS, ...TESTNET_CHAINS, SOLANA].some((each) => each.name === name)

/** In the order that config.json gives, with the built-in chains first, so that the file reads as sealed. */
function withChain(chains: Chain[], chain: Chain): Chain[] {
  const at = chains.findIndex(({ name }) => name === chain.name)
  const all = at === -1 ? [...chains, chain] : chains.with(at, chain)
  return all.sort((a, b) => Number(isBuiltIn(b)) - Number(isBuiltIn(a)))
}

/** The same for a whole chain that is off until the owner turns it on. */
export async function sealOwnChain(
  home: Home,
  owner: Owner,
  chainFor: (chains: Chain[]) => Chain,
  configOf: (chain: Chain) => object,
): Promise<Chain> {
  const sealed = await sealedVersion(home, owner)
  const chain = chainFor(sealed.settings.chains)
  await sealChains(owner, sealed, withChain(sealed.settings.chains, chain))
  await setChain(home, chain.name, configOf(chain))
  return chain
}

export function turnOffChain(home: Home, keys: OwnerKeys, name: OptionalNetwork): Promise<void> {
  return asOwner(home, keys, async (owner) => {
    const sealed = await sealedVersion(home, owner)
    await sealChains(
      owner,
      sealed,
      sealed.settings.chains.filter((each) => each.name !== name),
    )
    await setChain(home, name, undefined)
  })
}

/** Why a chain's balances cannot be read, if they cannot. */
export const problemOn = ({ daemon }: Owner, chain: string): Promise<ErrorBody | undefined> =>
  daemon.wallet('balances', { chain }).then(({ errors }) => errors[0], errorBody)
