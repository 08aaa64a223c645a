// What other features may use of the marketplace.
export type { Market } from './market.ts'
export { type Standpoint, standpointOf } from './state.ts'
