import { checksummed } from '../../../shared/families/evm/address.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { compilePolicy } from '../../../shared/policy/compile.ts'
import { createTotals } from '../../../shared/policy/totals.ts'
import { digestOf } from '../../../shared/store/digest.ts'

// The isolate never reads YAML, so only these tests need the Node modules that `yaml` asks for on Bare.
if (globalThis.Bare) {
  await import('bare-node-runtime/global')
  await import('yaml', { with: { imports: 'bare-node-runtime/imports' } })
}
const { parsePolicy } = await import('../../../shared/policy/parse.ts')

/** An address that looks random and is the same on every run. */
export const addressOf = (seed) => checksummed(`0x${digestOf(seed).slice(0, 40)}`)

/** Another address with the same first and last digits. */
export const imitate = (address, head = 4, tail = 4) =>
  checksummed(address.slice(0, 2 + head) + other(address, 2 + head, 42 - tail) + address.slice(42 - tail))

const other = (address, from, to) =>
  address.slice(from, to).replace(/./g, (digit) => ((Number.parseInt(digit, 16) + 5) % 16).toString(16))

export const LANDLORD = addressOf('landlord')
export const STRANGER = addressOf('stranger')
export const OWN = addressOf('own')

export const parse = (text, base) => parsePolicy(text, KNOWN_CHAINS, { base })
export const compile = (text) => compilePolicy(parse(text))

export const policyText = (limits, rest = '') => `schema: purser/policy@1
limits:
${limits.map((limit) => `  - { type: ${limit} }`).join('\n')}
lists:
  trusted-recipients:
    - { name: Landlord, address: ${LANDLORD} }
${rest}`

export const payment = (amount, more) => ({
  type: 'payment',
  sink: 'evm-transfer',
  summary: `Pay ${amount}`,
  chain: 'ethereum',
  symbol: 'USDT',
  amount,
  spends: true,
  to: LANDLORD,
  ...more,
})

/** Facts in which `spent` has been spent, both today and in this session. */
export function factsOf(spent = [], more = {}) {
  const totals = createTotals()
  for (const { amount, usd, ...item } of spent) {
    const amounts = { amount: parseAmount(amount), usd: usd && parseAmount(usd) }
    totals.add({ kind: 'spend', symbol: 'USDT', chain: 'ethereum', agent: 'agent', ...amounts, ...item }, 1)
  }
  return { now: 0, total: totals.total, firstSeen: true, ownAddresses: [OWN], ...more }
}

export const verdicts = (violations) => violations.map(({ decision, rule }) => `${decision} ${rule}`)

export const untrusted = (...names) => ({
  origins: Object.fromEntries(names.map((name) => [name, { label: 'untrusted', near: [] }])),
  sessionTainted: true,
})
