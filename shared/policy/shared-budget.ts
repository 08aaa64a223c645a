// Assets that share one budget. They count one for one, so no price is needed.
import { type Limit, USD } from './document.ts'

/** The assets whose spending counts against this limit, its own first. Fees are never shared. */
export function countedBy(
  { type, symbol }: { type: string; symbol: string },
  limits: readonly Limit[],
): string[] {
  return type === 'max_fee_per_day' ? [symbol] : [symbol, ...sharingWith(symbol, limits)]
}

/** The other assets in a budget with this one. */
export function sharingWith(symbol: string, limits: readonly Limit[]): string[] {
  for (const limit of limits) {
    if (limit.type === 'shared_budget' && limit.symbols.includes(symbol))
      return limit.symbols.filter((other) => other !== symbol)
  }
  return []
}

/** `earlier` are the limits before this one. */
export function whyNotShared(symbols: readonly string[], earlier: readonly Limit[]): string | undefined {
  if (symbols.includes(USD)) return `A limit in ${USD} spans all assets already, so name only assets.`
  const twice = symbols.find(
    (symbol, at) => symbols.indexOf(symbol) !== at || sharingWith(symbol, earlier).length > 0,
  )
  return twice && `${twice} is in a shared budget already.`
}
