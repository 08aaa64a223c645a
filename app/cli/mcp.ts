import { pipeStdio } from '../daemon/stdio.ts'
import { namedToken } from '../home/token.ts'
import type { Define } from './command.ts'
import { agentHomeOf, withAgentOptions } from './remote.ts'

const define: Define = (command) => {
  withAgentOptions(command)
    .addHelpText('after', '\nAn MCP client runs this. `purser connect` adds it to one.')
    .action(({ agent }: { agent?: string }) => {
      const home = agentHomeOf(command)
      return pipeStdio(home, agent === undefined ? agent : namedToken(home, agent))
    })
}
export default define
