import { toJsonSchema } from '@valibot/to-json-schema'
import * as v from 'valibot'
import { Mark } from '../../shared/config/network.ts'
import { ErrorBody } from '../../shared/errors.ts'
import { VERSION } from '../home/install.ts'
import type { Tool } from './tool.ts'

function jsonSchema(schema: v.GenericSchema): ReturnType<typeof toJsonSchema> {
  const { $schema: _, ...rest } = toJsonSchema(schema, { errorMode: 'ignore' })
  return rest
}

const NETWORK = jsonSchema(v.pipe(Mark, v.description('Present where the coins have no value.')))

/** The daemon adds `network` to every result of a sandbox or testnet wallet. */
function resultSchema(output: v.GenericSchema): object {
  const schema = jsonSchema(output)
  return { ...schema, properties: { network: NETWORK, ...schema.properties } }
}

/** Bounds that no honest call comes near. A model would read them in every turn, and an error names them anyway. */
const UNREAD = new Set(['maxLength', 'minLength', 'maxProperties', 'propertyNames', 'pattern'])

const isUnread = (key: string, value: unknown): boolean =>
  UNREAD.has(key) ||
  (key === 'maximum' && Number(value) >= 1000) ||
  (key === 'minimum' && Number(value) <= 1) ||
  (key === 'default' && value === '') ||
  (key === 'required' && Array.isArray(value) && value.length === 0)

const brief = (schema: object): object =>
  JSON.parse(JSON.stringify(schema, (key, value) => (isUnread(key, value) ? undefined : value)))

/** A tool as MCP's tools/list gives it. */
export function mcpDefinition({ name, title, description, effect, input, output }: Tool): object {
  return {
    name,
    title,
    description,
    inputSchema: brief(jsonSchema(input)),
    outputSchema: resultSchema(output),
    annotations: {
      title,
      readOnlyHint: effect === 'read',
      destructiveHint: effect === 'spend',
      idempotentHint: effect === 'read',
      openWorldHint: effect !== 'read',
    },
  }
}

const json = (schema: object): object => ({ content: { 'application/json': { schema } } })

function operation({ name, title, description, effect, input, output }: Tool): object {
  const schema = jsonSchema(input)
  const responses = {
    200: {
      description: 'The result. A refusal by the policy is a result too.',
      ...json(resultSchema(output)),
    },
    default: {
      description: 'An error.',
      ...json({ type: 'object', properties: { error: jsonSchema(ErrorBody) } }),
    },
  }
  const common = { operationId: name, summary: title, description, responses }
  if (effect !== 'read') return { post: { ...common, requestBody: { required: true, ...json(schema) } } }
  const parameters = Object.entries(schema.properties ?? {}).map(([key, property]) => ({
    name: key,
    in: 'query',
    required: schema.required?.includes(key) ?? false,
    schema: property,
  }))
  return { get: { ...common, parameters } }
}

export function openApiDocument(tools: Tool[], url: string): object {
  return {
    openapi: '3.1.0',
    info: { title: 'Purser', version: VERSION },
    servers: [{ url }],
    security: [{ agentToken: [] }],
    components: { securitySchemes: { agentToken: { type: 'http', scheme: 'bearer' } } },
    paths: Object.fromEntries(tools.map((tool) => [`/api/${tool.name}`, operation(tool)])),
  }
}
