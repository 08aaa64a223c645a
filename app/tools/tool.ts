import * as v from 'valibot'

/** No call waits longer, since clients give up at 60 s. */
export const MAX_WAIT_SECONDS = 45

export interface Call {
  /** The name of the agent that calls. */
  agent: string
  /** Aborts when the caller gives up. */
  signal: AbortSignal
  /** Adds an image beside the result. Only a call over MCP can. */
  attach?(image: { data: string; mimeType: string }): void
}

type Input = v.ObjectSchema<v.ObjectEntries, undefined>

/** One operation of an agent's. MCP, REST, OpenAPI and the CLI are all made from this. */
export interface Tool<In extends Input = Input, Out extends v.GenericSchema = v.GenericSchema> {
  name: string
  title: string
  description: string
  /** "read" changes nothing; "write" changes something that costs nothing; "spend" can move money. */
  effect: 'read' | 'write' | 'spend'
  /** Flat, and without unions, which some models reject. */
  input: In
  output: Out
  /** Another tool whose work these arguments ask for. An agent that lacks that one is refused. */
  actsAs?(args: v.InferOutput<In>): string | undefined
  run(args: v.InferOutput<In>, call: Call): Promise<v.InferOutput<Out>> | v.InferOutput<Out>
}

export function defineTool<In extends Input, Out extends v.GenericSchema>(tool: Tool<In, Out>): Tool {
  return tool
}

export const described = <S extends v.GenericSchema>(schema: S, description: string) =>
  v.pipe(schema, v.description<v.InferOutput<S>, string>(description))
