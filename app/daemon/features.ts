import { isProposalId } from '../../shared/money/batch.ts'
import { openAutopilot } from '../features/autopilot/feature.ts'
import { openCompanion } from '../features/companion/feature.ts'
import { invoiceTools } from '../features/invoices/tools.ts'
import { marketFeature } from '../features/market/feature.ts'
import { setupFeature } from '../features/pairing/feature.ts'
import { relayDevices } from '../features/pairing/relay.ts'
import { rgbTools } from '../features/rgb/tools.ts'
import { x402Feature } from '../features/x402/feature.ts'
import { openGate } from '../gate/feature.ts'
import { dashboardFeature } from '../owner/ui/feature.ts'
import { batchTool } from '../tools/batch.ts'
import { contactTools } from '../tools/contacts.ts'
import { historyTools } from '../tools/history.ts'
import { lightningTool } from '../tools/lightning.ts'
import { paymentTools } from '../tools/payments.ts'
import { readTools } from '../tools/reads.ts'
import type { Feature, Host } from './feature.ts'
import type { Ledger } from './ledger/ledger.ts'
import { openSwarm } from './swarm.ts'

/** Every part of the daemon. */
export function openFeatures(host: Host): { features: Feature[]; ledger: Ledger } {
  const gate = openGate(host)
  const { tracer, ledger } = gate
  const swarm = openSwarm(host)
  relayDevices(host, swarm)
  const market = marketFeature(host, tracer, swarm)
  const autopilot = openAutopilot(host, market.market)
  const x402 = x402Feature(host, tracer)
  const wallet: Feature = {
    tools: [
      ...readTools(host, autopilot.state),
      ...paymentTools(host, tracer, x402.quote),
      batchTool(host, tracer),
      ...contactTools(host),
      ...historyTools(host, ledger),
      lightningTool(host),
      ...rgbTools(host, tracer),
    ],
    approvals: {
      holds: isProposalId,
      list: async () => (await host.wallet('approvals', {})).approvals,
      challenge: async () => (await host.wallet('challenge', {})).challenge,
      approve: (signed) => host.wallet('owner', signed),
      deny: async (id) => ({ proposal: await host.wallet('deny', { id }) }),
    },
  }
  return {
    features: [
      wallet,
      gate,
      openCompanion(host),
      autopilot,
      market,
      swarm,
      x402,
      { tools: invoiceTools(host) },
      dashboardFeature(host),
      setupFeature(host),
    ],
    ledger,
  }
}
