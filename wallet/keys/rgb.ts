// Holds the access token of the owner's RGB node, and lets a request that spends have it only under a grant.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { ACCESS_KEY, Access } from '../../shared/families/rgb/chain.ts'
import { decrypt } from '../store/box.ts'
import { type Cost, type Grant, redeem } from './grant.ts'
import type { Keyring } from './keyring.ts'

/** The calls that move no funds. */
export type Question =
  | 'assetbalance'
  | 'assetmetadata'
  | 'btcbalance'
  | 'decodergbinvoice'
  | 'estimatefee'
  | 'failtransfers'
  | 'listassets'
  | 'listtransactions'
  | 'listtransfers'
  | 'networkinfo'
  | 'refreshtransfers'

export interface Authorized {
  url: URL
  authorization?: string
}

export interface RgbAccess {
  ask(path: Question): Authorized
  spend(grant: Grant, cost: Cost, path: 'sendrgb' | 'issueassetnia'): Authorized
}

export function openRgbAccess(keys: Keyring, box: string, url: string): RgbAccess {
  const opened = v.safeParse(Access, decrypt(box, keys.keyFor(ACCESS_KEY)))
  if (!opened.success || opened.output.url !== url) {
    const message = "The RGB node's access was altered, or is for another node or home."
    throw new PurserError('invalid_connection', message, 'Run `purser rgb connect` again.')
  }
  const { rgbToken } = opened.output
  const authorize = (path: string): Authorized => ({
    url: new URL(`${url.replace(/\/+$/, '')}/${path}`),
    authorization: rgbToken ? `Bearer ${rgbToken}` : undefined,
  })
  return {
    ask: authorize,
    spend(grant, cost, path) {
      redeem(grant, cost)
      return authorize(path)
    },
  }
}
