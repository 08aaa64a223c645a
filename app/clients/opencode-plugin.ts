import { HOOKS } from '../gate/hooks.ts'
import type { Launch } from './entry.ts'

/** opencode's hooks are functions in a plugin. This one hands their events to `purser hook record`. */
export const opencodePlugin = ({ command, args }: Launch): string => `\
// Written by \`purser hook install opencode\`. It tells Purser's gate what you asked for and what the agent read.
import { spawn } from 'node:child_process'

export const Purser = async ({ client, directory }) => {
  const record = (event) =>
    new Promise((resolve) => {
      const child = spawn(${JSON.stringify(command)}, ${JSON.stringify(args)}, { stdio: ['pipe', 'ignore', 'ignore'] })
      child.on('error', resolve).on('close', resolve)
      child.stdin.on('error', resolve).end(JSON.stringify({ cwd: directory, ...event }))
    })

  /** A subagent has a session of its own, which belongs to the one that the user began. */
  async function rootOf(id) {
    const { data } = await client.session.get({ path: { id } })
    return data?.parentID ? rootOf(data.parentID) : data?.id
  }

  return {
    async 'chat.message'({ sessionID }, { parts }) {
      const session_id = await rootOf(sessionID)
      const textOf = (added) =>
        parts.flatMap((part) => (part.type === 'text' && !!part.synthetic === added ? part.text : [])).join('\\n')
      const agent_id = session_id === sessionID ? undefined : sessionID
      const [prompt, tool_response] = [textOf(false), textOf(true)]
      if (prompt) await record({ hook_event_name: 'prompt', session_id, agent_id, prompt })
      if (tool_response) await record({ hook_event_name: 'result', session_id, tool_name: 'attached files', tool_response })
    },
    async 'tool.execute.after'({ tool, sessionID, args }, result) {
      if (!/${HOOKS.opencode?.events.result?.matcher}/.test(tool)) return
      const event = { tool_name: tool, tool_input: args, tool_response: result.output }
      await record({ hook_event_name: 'result', session_id: await rootOf(sessionID), ...event })
    },
  }
}
`
