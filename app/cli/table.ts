import type { CommandTable } from './command.ts'

export const setupCommands: CommandTable = {
  init: { summary: 'make a wallet, a config and a policy', load: () => import('./init.ts') },
  connect: { summary: 'add the wallet to an MCP client', load: () => import('./connect.ts') },
  agent: { summary: 'add, list or revoke agents with their own tokens', load: () => import('./agent.ts') },
  status: { summary: 'show the wallet, the gates and the clients', load: () => import('./status.ts') },
  doctor: { summary: 'find what would keep the wallet from paying', load: () => import('./doctor.ts') },
  unlock: { summary: 'start the daemon and let agents propose', load: () => import('./unlock.ts') },
  lock: { summary: 'take the keys out of memory', load: () => import('./lock.ts') },
  freeze: { summary: "stop agents' spending, also after a restart", load: () => import('./freeze.ts') },
  unfreeze: { summary: 'lift a freeze', load: () => import('./unfreeze.ts') },
  start: { summary: 'start the daemon', load: () => import('./start.ts') },
  stop: { summary: 'stop the daemon', load: () => import('./stop.ts') },
  wallet: { summary: 'back up, recover or change the passphrase', load: () => import('./wallet.ts') },
}

export const ownerCommands: CommandTable = {
  approvals: { summary: 'list what waits for your answer', load: () => import('./approvals.ts') },
  approve: { summary: 'let a payment or a call go ahead', load: () => import('./approve.ts') },
  deny: { summary: 'refuse a payment or a call', load: () => import('./deny.ts') },
  phone: { summary: 'approve from a phone, through ntfy or Telegram', load: () => import('./phone.ts') },
  policy: { summary: 'check, show and seal the limits and rules', load: () => import('./policy.ts') },
  strategy: {
    summary: 'review strategies, and see what the autopilot plans',
    load: () => import('./strategy.ts'),
  },
  ledger: { summary: 'list, verify or export what has happened', load: () => import('./ledger.ts') },
  send: { summary: "pay as the owner, outside agents' limits", load: () => import('./send.ts') },
  gasless: { summary: 'pay fees in USDC or USDT where gas is lacking', load: () => import('./gasless.ts') },
  reserve: {
    summary: 'keep the savings in a Safe, and see what could be lost',
    load: () => import('./reserve.ts'),
  },
  rgb: { summary: 'connect your RGB node, and name its assets', load: () => import('./rgb.ts') },
  lightning: {
    summary: 'connect your Lightning wallet, and make invoices',
    load: () => import('./lightning.ts'),
  },
  'speed-up': { summary: 'raise the fee of a stuck payment', load: () => import('./replace.ts') },
  cancel: { summary: 'try to stop a stuck payment', load: () => import('./replace.ts') },
}

export const agentCommands: CommandTable = {
  balance: { summary: 'show what the wallet holds', load: () => import('./balance.ts') },
  address: { summary: 'show where the wallet receives', load: () => import('./address.ts') },
  pay: { summary: 'propose a payment under the policy', load: () => import('./pay.ts') },
  swap: { summary: 'propose a swap on Uniswap', load: () => import('./defi/swap.ts') },
  bridge: { summary: 'propose moving USDT or XAUT to another chain', load: () => import('./defi/bridge.ts') },
  yield: { summary: 'propose a deposit in Aave, or a withdrawal', load: () => import('./defi/yield.ts') },
  proposals: {
    summary: "list, find or withdraw the agent's proposals",
    load: () => import('./proposals.ts'),
  },
  mcp: { summary: "serve the wallet's tools on stdio", load: () => import('./mcp.ts') },
  token: { summary: "print the agent's HTTP token", load: () => import('./token.ts') },
}

export const protectCommands: CommandTable = {
  protect: { summary: "route the clients' servers through the gate", load: () => import('./protect.ts') },
  unprotect: { summary: "restore the clients' own entries", load: () => import('./protect.ts') },
}
