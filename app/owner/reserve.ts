import { PurserError } from '../../shared/errors.ts'
import { parseSafeAddress, type Reserve } from '../../shared/reserve/reserve.ts'
import type { Home } from '../home/home.ts'
import type { Owner } from './actions.ts'
import { sealChainSetting } from './chain-setting.ts'

/** Fails unless the Safe can serve. The isolate checks the same before it draws. */
export async function inspectSafe({ daemon }: Owner, chain: string, address: string): Promise<Reserve> {
  const reserve = await daemon.wallet('inspectReserve', { chain, safe: parseSafeAddress(address) })
  if (!reserve.problem) return reserve
  throw new PurserError(
    'unfit_safe',
    reserve.problem,
    'Nothing was changed. docs/reserve.md says how to set one up.',
  )
}

export async function setReserve(
  home: Home,
  owner: Owner,
  chain: string,
  address: string | undefined,
): Promise<void> {
  await sealChainSetting(home, owner, chain, 'reserve', () => address && parseSafeAddress(address))
}
