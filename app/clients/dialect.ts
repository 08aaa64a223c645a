import { JSONC } from './json-text.ts'
import { JSON5 } from './json5-text.ts'
import type { Syntax } from './syntax.ts'
import { TOML } from './toml-text.ts'

/** How a client writes down its servers. */
export interface Dialect {
  syntax: Syntax
  /** The path of the object that holds them by name. */
  servers: [string, ...string[]]
  /** Its own names for an entry's keys. */
  keys: { type: string; env: string; headers: string }
  /** Its words for a server on stdio and one on Streamable HTTP. */
  types: { stdio: string; http: string }
  /** The command and its arguments are one list, and each entry must name its type. */
  commandIsList?: true
  /** A server gets only a few of the client's variables, and those that its entry lists as "env_vars". */
  listsVariables?: true
  /** What a new entry for the wallet needs beside its command. */
  walletKeys?: object
}

export const MCP_SERVERS: Dialect = {
  syntax: JSONC,
  servers: ['mcpServers'],
  keys: { type: 'type', env: 'env', headers: 'headers' },
  types: { stdio: 'stdio', http: 'http' },
}

export const CODEX: Dialect = {
  ...MCP_SERVERS,
  syntax: TOML,
  servers: ['mcp_servers'],
  keys: { ...MCP_SERVERS.keys, headers: 'http_headers' },
  listsVariables: true,
}

export const OPENCODE: Dialect = {
  syntax: JSONC,
  servers: ['mcp'],
  keys: { ...MCP_SERVERS.keys, env: 'environment' },
  types: { stdio: 'local', http: 'remote' },
  commandIsList: true,
}

export const OPENCLAW: Dialect = {
  syntax: JSON5,
  servers: ['mcp', 'servers'],
  keys: { ...MCP_SERVERS.keys, type: 'transport' },
  types: { stdio: 'stdio', http: 'streamable-http' },
  // This is its default for calls. Unless it is written down, a server has only 1.5 s to list its tools.
  walletKeys: { requestTimeoutMs: 60_000 },
}
