import type { CommandTable } from '../command.ts'

export const x402Commands: CommandTable = {
  fetch: {
    summary: 'fetch a URL, and pay its x402 price under the policy',
    load: () => import('./fetch.ts'),
  },
  sellers: { summary: 'search the directory of x402 sellers', load: () => import('./sellers.ts') },
  x402: { summary: 'show x402 spending and earnings, or sell a route', load: () => import('./status.ts') },
}
