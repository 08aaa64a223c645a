// The only part of RGB that is loaded while it is off.
import { PurserError } from '../../../shared/errors.ts'
import {
  RGB,
  type RgbIssueRequest,
  type RgbTransferRequest,
  type rgbApi,
} from '../../../shared/families/rgb/chain.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import type { Intent } from '../../core/plan.ts'
import { accountOn, chainsOf, type Wallet } from '../../core/wallet.ts'
import type { Rgb } from '../../families/rgb/node.ts'

async function rgbOf(wallet: Wallet): Promise<Rgb> {
  const isOn = chainsOf(wallet).some(({ family }) => family === 'rgb')
  const rgb = isOn && (await import('../../families/rgb/account.ts')).contexts.get(accountOn(wallet, RGB))
  if (rgb) return rgb
  throw new PurserError('unknown_chain', 'RGB is off.', 'The owner turns it on with `purser rgb connect`.')
}

export async function parseRgb(
  wallet: Wallet,
  request: RgbIssueRequest | RgbTransferRequest,
): Promise<Intent> {
  const rgb = await rgbOf(wallet)
  return request.type === 'rgb-issue'
    ? (await import('../../families/rgb/issue.ts')).parseIssue(rgb, request)
    : (await import('../../families/rgb/transfer.ts')).parseTransfer(rgb, request)
}

export const rgbHandlers = (wallet: Wallet): Handlers<typeof rgbApi> => ({
  async 'rgb/listing'() {
    const rgb = await rgbOf(wallet)
    const { accessOf, EVERY_ASSET, request } = await import('../../families/rgb/node.ts')
    return { text: await request(rgb, accessOf(rgb).ask('listassets'), EVERY_ASSET) }
  },
})
