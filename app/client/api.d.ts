/** Each tool's arguments and result, by its name. The build adds them from the tools' schemas. */
// biome-ignore lint/suspicious/noEmptyInterface: it is merged with the generated declaration
export interface Tools {}

export type ConnectOptions =
  | {
      /** The daemon's address: `https://HOST`, or `http://` on loopback. */
      url: string
      /** From `purser agent add NAME` or `purser token`. */
      token: string
    }
  | {
      /** The wallet's folder. By default `$PURSER_HOME`, or the usual one. */
      home?: string
      /** Acts as this agent from `purser agent add`. */
      agent?: string
    }

/** A tool as MCP lists it. The schemas are JSON Schema. */
export interface ToolDefinition {
  name: string
  description: string
  inputSchema: object
  outputSchema: object
}

type Fetched = Tools extends { x402_fetch: { result: infer Result } } ? Result : Record<string, unknown>

/** The seller's answer, with what was paid for it. */
export type PaidResponse = Response & Pick<Fetched, 'paid' | 'payment' | 'note'>

export interface Purser {
  /** Calls a tool. A refusal by the policy is a result, and any other failure throws a `PurserError`. */
  call<Name extends keyof Tools>(
    tool: Name,
    ...args: Tools[Name] extends { args: infer Args }
      ? object extends Args
        ? [args?: Args]
        : [args: Args]
      : never
  ): Promise<Tools[Name] extends { result: infer Result } ? Result : never>
  /** The standard `fetch`, which also pays an x402 price under the policy. `maxAmount` is in dollars. */
  fetch(input: string | URL | Request, init?: RequestInit & { maxAmount?: string }): Promise<PaidResponse>
  /** The tools that this agent may call, for handing to a model. */
  listTools(): Promise<ToolDefinition[]>
  close(): Promise<void>
}

/** `code` is stable, `message` names the cause and `hint` says what to do next. */
export class PurserError extends Error {
  readonly code: string
  readonly hint: string
}

/** Connects to a running daemon. After the daemon restarts, the next call connects again. */
export function connect(options?: ConnectOptions): Promise<Purser>
