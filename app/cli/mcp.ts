import { GROUP_NAMES, parseGroups, type ToolGroup } from '../../shared/policy/tool-groups.ts'
import { pipeStdio } from '../daemon/stdio.ts'
import { namedToken } from '../home/token.ts'
import { type Define, readWith } from './command.ts'
import { agentHomeOf, withAgentOptions } from './remote.ts'

const define: Define = (command) => {
  withAgentOptions(command)
    .option('--tools <groups>', `offer only these: ${GROUP_NAMES.join(', ')}`, readWith(parseGroups))
    .addHelpText('after', '\nAn MCP client runs this. `purser connect` adds it to one.')
    .action(({ agent, tools }: { agent?: string; tools?: ToolGroup[] }) => {
      const home = agentHomeOf(command)
      return pipeStdio(home, agent === undefined ? agent : namedToken(home, agent), tools)
    })
}
export default define
