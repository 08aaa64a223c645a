import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { PROTOCOLS } from '../families/evm/protocols.ts'
import { parseAmount } from '../money/amount.ts'
import { type Asset, assetsOf, type Chain } from '../money/assets.ts'
import { reportIssues } from '../policy/parse.ts'
import { type Path, type Problem, readSource } from '../policy/source.ts'
import { unknownWord } from '../policy/suggest.ts'
import { quote } from '../wording/text.ts'
import { MAX_STRATEGY_CHARACTERS } from './activation.ts'
import { Acceptance, Allocation, Lending, Purchase, Rules, Sale, Schedule, symbolOf } from './rules.ts'
import { scheduleFault } from './schedule.ts'

const SECTIONS = {
  allocation: Allocation,
  lend: Lending,
  buy: Purchase,
  sell: Sale,
  accept: Acceptance,
  schedule: Schedule,
}
const FENCE = /^\s*-{3,}\s*$/
const ACTS = new RegExp(`^\\s*(${[...Object.keys(SECTIONS), 'expires'].join('|')}):`)

type Report = (path: Path, message: string, onKey?: boolean) => void

export interface Checked {
  /** Absent if there are problems. */
  rules?: Rules
  problems: Problem[]
}

function keysAt([section]: Path): string[] {
  const schema = Object.entries(SECTIONS).find(([name]) => name === section)?.[1] ?? Rules
  return Object.keys(schema.entries)
}

/** The front matter, on the lines that it has in the file. */
function frontMatterOf(text: string): string | Problem {
  const at = (index: number, message: string): Problem => ({ line: index + 1, column: 1, message })
  if (text.length > MAX_STRATEGY_CHARACTERS)
    return at(0, `A strategy has at most ${MAX_STRATEGY_CHARACTERS} characters.`)
  const lines = text.split(/\r\n?|\n/)
  const damaged = lines.findIndex((line) => /[\0\uFFFD]/.test(line))
  if (damaged >= 0) return at(damaged, 'The file is not UTF-8 text. Save it as UTF-8.')
  const start = lines.findIndex((line) => line.trim() !== '')
  if (start < 0) return at(0, 'The strategy is empty.')
  if (!FENCE.test(lines[start] ?? '')) {
    // Taken for prose, these would silently do nothing.
    const stray = lines.findIndex((line) => ACTS.test(line))
    return stray < 0
      ? ''
      : at(stray, 'Front matter goes between two "---" lines at the very top of the file.')
  }
  const end = lines.findIndex((line, index) => index > start && FENCE.test(line))
  if (end < 0) return at(start, 'The front matter has no closing "---" line.')
  return '\n'.repeat(start + 1) + lines.slice(start + 1, end).join('\n')
}

function chainAt(path: Path, name: string, chains: readonly Chain[], report: Report): Chain | undefined {
  // Only a schedule can pay, and so use a chain that has no contracts.
  const known = chains.filter(({ family }) => family === 'evm' || path[0] === 'schedule')
  const chain = known.find((each) => each.name === name)
  const names = known.map((each) => each.name)
  if (!chain) report([...path, 'chain'], unknownWord(name, 'chain', names))
  return chain
}

function assetAt(path: Path, symbol: string, chain: Chain, report: Report): Asset | undefined {
  const asset = assetsOf(chain).find((each) => each.symbol === symbol)
  const symbols = assetsOf(chain).map((each) => each.symbol)
  if (!asset) report(path, unknownWord(symbol, `asset on ${chain.name}`, symbols), true)
  return asset
}

/** Also gives each target its asset's own symbol. */
function settleAllocation(allocation: Allocation, chains: readonly Chain[], report: Report): void {
  const chain = chainAt(['allocation'], allocation.chain, chains, report)
  if (!chain) return
  if (!PROTOCOLS[chain.chainId]?.uniswap)
    report(['allocation', 'chain'], `Purser cannot swap on ${chain.name}.`)
  const targets = new Map<string, number>()
  let sum = 0
  for (const [typed, percent] of Object.entries(allocation.targets)) {
    const [symbol, path] = [symbolOf(typed), ['allocation', 'targets', typed]]
    const priced = Object.values(PROTOCOLS).some(({ feeds }) => Object.hasOwn(feeds, symbol))
    if (assetAt(path, symbol, chain, report) && !priced)
      report(path, `${symbol} has no price feed, so its share cannot be known.`, true)
    if (targets.has(symbol)) report(path, `${symbol} has a target already.`, true)
    targets.set(symbol, percent)
    sum += percent
  }
  const total = Number(sum.toFixed(6))
  if (total !== 100) report(['allocation', 'targets'], `The targets add up to ${total}%, not 100%.`, true)
  allocation.targets = Object.fromEntries(targets)
}

function settle(rules: Rules, chains: readonly Chain[], report: Report): void {
  function check<Rule extends { chain: string; symbol: string }>(
    section: string,
    list: Rule[],
    faultOf: (rule: Rule, earlier: Rule[], chain: Chain, asset: Asset) => string | false,
  ): void {
    for (const [at, rule] of list.entries()) {
      const chain = chainAt([section, at], rule.chain, chains, report)
      const asset = chain && assetAt([section, at, 'symbol'], rule.symbol, chain, report)
      const fault = chain && asset && faultOf(rule, list.slice(0, at), chain, asset)
      if (fault) report([section, at], fault)
    }
  }

  if (rules.allocation) settleAllocation(rules.allocation, chains, report)
  check('lend', rules.lend, (rule, earlier, { name, chainId }, { address }) => {
    if (!PROTOCOLS[chainId]?.aavePool) return `Purser cannot lend on ${name}.`
    if (!address) return `${rule.symbol} is a gas coin, and only tokens can be lent.`
    const twice = earlier.some(({ chain, symbol }) => chain === name && symbol === rule.symbol)
    return twice && `${rule.symbol} on ${name} has a rule already.`
  })
  check('schedule', rules.schedule, scheduleFault)
  check('buy', rules.buy, ({ search, tag }) => !search && !tag && 'Say what to buy, with "search" or "tag".')
  check('sell', rules.sell, ({ title, category, min_price, max_price }, earlier) => {
    if (earlier.some((sale) => sale.title === title)) return `The title ${quote(title)} is used twice.`
    if (max_price === undefined) return category === 'auction' && 'An auction needs a "max_price".'
    return parseAmount(max_price) < parseAmount(min_price) && '"max_price" is below "min_price".'
  })
}

/** Reads a strategy, and gives its problems in the order of the file. */
export function checkStrategy(text: string, chains: readonly Chain[]): Checked {
  const frontMatter = frontMatterOf(text)
  if (typeof frontMatter !== 'string') return { problems: [frontMatter] }
  const { value, problems, problemAt } = readSource(frontMatter)
  if (problems.length > 0) return { problems }
  const report: Report = (path, message, onKey) => problems.push(problemAt(path, message, onKey))

  if (value !== '' && (typeof value !== 'object' || Array.isArray(value)))
    return { problems: [problemAt([], 'Front matter holds keys with values, as in "expires: 2030-12-31".')] }
  const result = v.safeParse(Rules, value || {})
  if (result.success) settle(result.output, chains, report)
  else reportIssues(result.issues, keysAt, report)
  if (result.success && problems.length === 0) return { rules: result.output, problems }
  return { problems: problems.sort((a, b) => a.line - b.line) }
}

export function parseStrategy(name: string, text: string, chains: readonly Chain[]): Rules {
  const { rules, problems } = checkStrategy(text, chains)
  if (rules) return rules
  const shown = problems.slice(0, 5).map(({ line, message }) => `line ${line}: ${message}`)
  throw new PurserError(
    'invalid_strategy',
    `The strategy ${quote(name)} has an error on ${shown.join(' Also on ')}`,
    'Correct the file; docs/strategies.md lists its keys.',
  )
}
