// What the owner is told on turning a network on or off.
import type { OptionalNetwork } from '../messages/networks-api.ts'

export const LIGHTNING_TERMS =
  'Agents spend from it under your BTC limits. Purser cannot bound routing fees, so give the connection a budget in that wallet too.'

export const AFTER_TURNING_OFF: Record<OptionalNetwork, string> = {
  solana: 'What the wallet holds there stays at its address, and shows again when you turn Solana on.',
  lightning: 'Remove the connection in the Lightning wallet too, since backups hold its encrypted secret.',
  rgb: "Your names for its assets are forgotten. Revoke the node's token too, since backups hold it encrypted.",
}
