import * as v from 'valibot'
import type { Host, Tracer } from '../../daemon/feature.ts'
import { defineTool, type Tool } from '../../tools/tool.ts'
import { listAssets, RgbAsset } from './assets.ts'

const NOT_CONFIGURED = 'No RGB node is configured. The owner can name one as "rgb.url" in config.json.'

export function rgbTools(host: Host, tracer: Tracer): Tool[] {
  return [
    defineTool({
      name: 'rgb_assets',
      title: 'RGB balances',
      description:
        "The RGB tokens on the owner's RGB Lightning Node, if there is one. They cannot be spent here.",
      effect: 'read',
      input: v.object({}),
      output: v.object({
        configured: v.boolean(),
        assets: v.array(RgbAsset),
        message: v.optional(v.string()),
      }),
      async run(_, { signal }) {
        const { rgb } = host.config()
        if (!rgb) return { configured: false, assets: [], message: NOT_CONFIGURED }
        const assets = await listAssets(rgb, signal)
        // Whoever issues an asset chooses its name.
        await tracer.read('rgb_assets', assets.map(({ ticker = '', name }) => `${ticker} ${name}`).join('\n'))
        return { configured: true, assets }
      },
    }),
  ]
}
