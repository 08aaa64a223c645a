import type { CommandTable } from '../command.ts'

export const gateCommands: CommandTable = {
  wrap: { summary: 'put the gate in front of one MCP server', load: () => import('./wrap.ts') },
  serve: { summary: 'put one gate in front of the servers in a config', load: () => import('./serve.ts') },
  hook: {
    summary: "also trace a client's prompts and built-in tools",
    load: () => import('./hook.ts'),
  },
  incident: {
    summary: 'trace the values of a call or payment to their sources',
    load: () => import('./incident.ts'),
  },
}
