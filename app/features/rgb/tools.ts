import * as v from 'valibot'
import { RGB, RgbIssueRequest, RgbTransferRequest } from '../../../shared/families/rgb/chain.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import { amount, confidence, reason } from '../../tools/arguments.ts'
import { forAgent, ProposalResult, propose } from '../../tools/proposing.ts'
import { defineTool, type Tool } from '../../tools/tool.ts'
import { assetsIn, listAssets, RgbAsset } from './assets.ts'

const NOT_CONFIGURED = 'No RGB node is configured. The owner connects one with `purser rgb connect`.'

const grounds = { reason, confidence }

export function rgbTools(host: Host, tracer: Tracer): Tool[] {
  return [
    defineTool({
      name: 'rgb_assets',
      title: 'RGB balances',
      description: "The tokens on the owner's RGB node, if there is one.",
      effect: 'read',
      input: v.object({}),
      output: v.object({
        configured: v.boolean(),
        assets: v.array(RgbAsset),
        message: v.optional(v.string()),
      }),
      async run(_, { signal }) {
        const { rgb } = host.config()
        const isConnected = host.sealed()?.settings.chains.some(({ family }) => family === 'rgb')
        if (!rgb && !isConnected) return { configured: false, assets: [], message: NOT_CONFIGURED }
        const assets = rgb
          ? await listAssets(rgb, signal)
          : assetsIn((await host.wallet('rgb/listing', {})).text)
        // Whoever issues an asset chooses its name.
        await tracer.read('rgb_assets', assets.map(({ ticker = '', name }) => `${ticker} ${name}`).join('\n'))
        return { configured: true, assets }
      },
    }),
    defineTool({
      name: 'rgb_issue',
      title: 'Issue an RGB token',
      description: 'Issues an RGB token of fixed supply, once the owner approves.',
      effect: 'spend',
      input: v.object({
        ...v.pick(RgbIssueRequest, ['ticker', 'name', 'precision']).entries,
        amount,
        ...grounds,
      }),
      output: ProposalResult,
      run: ({ ticker, name, amount, precision, ...given }, { agent }) =>
        propose(host, tracer, {
          agent,
          ...given,
          request: { type: 'rgb-issue', chain: RGB, ticker, name, amount, precision },
        }),
    }),
    defineTool({
      name: 'rgb_transfer',
      title: 'Pay an RGB invoice',
      description:
        "Pays an RGB invoice once. `symbol` is the asset's id or the owner's name for it, never its ticker.",
      effect: 'spend',
      input: v.object({ ...v.pick(RgbTransferRequest, ['invoice', 'symbol']).entries, amount, ...grounds }),
      output: ProposalResult,
      async run({ invoice, amount, symbol, ...given }, { agent }) {
        const request = { type: 'rgb-transfer', chain: RGB, invoice, amount, symbol } as const
        const evidence = await tracer.trace({ to: invoice, amount })
        return forAgent(await host.wallet('propose', { agent, ...given, request, evidence }))
      },
    }),
  ]
}
