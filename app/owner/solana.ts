import * as v from 'valibot'
import { Url } from '../../shared/config/url.ts'
import { PurserError } from '../../shared/errors.ts'
import { SOLANA, SOLANA_DEVNET } from '../../shared/families/solana/chains.ts'
import type { Home } from '../home/home.ts'
import { claimedMark } from '../home/mark.ts'
import { problemOn, sealOwnChain } from './chain-setting.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'

/** Without `url`, it uses the cluster's public node. */
export function turnOnSolana(home: Home, keys: OwnerKeys, url?: string) {
  if (url !== undefined && !(v.is(Url, url) && /^https?:/i.test(url)))
    throw new PurserError('invalid_config', 'A Solana node has an http or https URL.', 'Nothing was changed.')
  const cluster = claimedMark(home) === 'testnet' ? SOLANA_DEVNET : SOLANA
  const own = url === undefined ? {} : { rpc: [url] }
  return asOwner(home, keys, async (owner) => {
    await sealOwnChain(
      home,
      owner,
      () => ({ ...cluster, ...own }),
      () => own,
    )
    return { problem: await problemOn(owner, SOLANA.name) }
  })
}
