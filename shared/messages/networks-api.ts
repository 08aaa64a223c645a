// The networks that are off until the owner turns them on, as the owner's process serves them to a page that has signed in.
import * as v from 'valibot'
import { ErrorBody } from '../errors.ts'
import { BitcoinNetwork } from '../families/bitcoin/network.ts'
import { Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'

export const OptionalNetwork = v.picklist(['solana', 'lightning', 'rgb'])
export type OptionalNetwork = v.InferOutput<typeof OptionalNetwork>

const network = v.optional(BitcoinNetwork)

/** It is on. `problem` is why it does not answer. */
const TurnedOn = v.object({ problem: v.optional(ErrorBody) })

export const networksApi = {
  /** Without `url`, the public node is used. */
  'ui/solana': { params: v.object({ url: v.optional(text(2000)) }), result: TurnedOn },
  'ui/lightning': { params: v.object({ connection: text(8000), network }), result: TurnedOn },
  'ui/rgb': { params: v.object({ url: text(2000), token: text(8000), network }), result: TurnedOn },
  'ui/rgbAssets': {
    params: Nothing,
    result: v.object({
      assets: v.array(v.object({ assetId: v.string(), ticker: v.optional(v.string()), balance: v.string() })),
    }),
  },
  'ui/nameRgbAsset': { params: v.object({ name: text(100), assetId: text(200) }), result: Nothing },
  'ui/networkOff': { params: v.object({ name: OptionalNetwork }), result: Nothing },
} satisfies Api
