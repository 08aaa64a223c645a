import { Found } from '../../../shared/x402/fetched.ts'
import { asAgent } from '../as-agent.ts'
import { type Define, examples } from '../command.ts'
import { bold, dim, indent, type Line, report } from '../output.ts'
import { withAgentOptions } from '../remote.ts'

function sellerLines({ url, description, price, note }: Found['sellers'][number]): Line[] {
  const cost = price ? `  ${price.amount} ${price.symbol} on ${price.chain}` : ''
  return [[bold(url), cost], ...indent([description ?? [], note ? dim(note) : []].flat())]
}

const define: Define = (command) => {
  withAgentOptions(command)
    .argument('[words...]', 'what is wanted')
    .addHelpText('after', examples('sellers weather forecast'))
    .action(async (words: string[]) => {
      const found = await asAgent(command, (tool) => tool('x402_search', { query: words.join(' ') }, Found))
      const lines = found.sellers.length > 0 ? found.sellers.flatMap(sellerLines) : ['No seller was found.']
      report(command, found, found.note ? [...lines, found.note] : lines)
    })
}
export default define
