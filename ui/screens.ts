import type { IconName } from './icons.ts'

export interface Screen {
  /** Its address is #/ and the title in lower case. */
  title: string
  icon: IconName
  /** The dashboard leaves it out. */
  ownerOnly?: boolean
  load(): Promise<{ default(): unknown }>
}

export const SCREENS: readonly Screen[] = [
  { title: 'Overview', icon: 'home', load: () => import('./overview/overview.ts') },
  { title: 'Approvals', icon: 'inbox', load: () => import('./approvals/approvals.ts') },
  { title: 'Activity', icon: 'activity', load: () => import('./activity/activity.ts') },
  { title: 'Invoices', icon: 'down', load: () => import('./invoices/invoices.ts') },
  { title: 'Market', icon: 'market', load: () => import('./market/market.ts') },
  { title: 'x402', icon: 'globe', load: () => import('./x402/x402.ts') },
  { title: 'Policy', icon: 'shield', load: () => import('./policy/policy.ts') },
  { title: 'Strategies', icon: 'chart', load: () => import('./strategies/strategies.ts') },
  { title: 'Agents', icon: 'agent', load: () => import('./agents/agents.ts') },
  { title: 'Settings', icon: 'settings', ownerOnly: true, load: () => import('./settings/settings.ts') },
]
