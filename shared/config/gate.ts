import * as v from 'valibot'
import { integer } from '../schema.ts'
import { HttpUrl } from './url.ts'

export const Mode = v.pipe(
  v.string(),
  v.trim(),
  v.toLowerCase(),
  v.picklist(['observe', 'enforce'], 'Expected "observe" or "enforce"'),
)
export type Mode = v.InferOutput<typeof Mode>

export const ServerName = v.pipe(v.string(), v.trim(), v.minLength(1, 'Expected a name'), v.maxLength(200))

const Strings = v.optional(v.record(v.string(), v.string()), {})

const LocalUpstream = v.strictObject({
  id: ServerName,
  transport: v.optional(v.literal('stdio')),
  command: v.pipe(v.string(), v.minLength(1, 'Expected a command')),
  args: v.optional(v.array(v.string()), []),
  env: Strings,
  cwd: v.optional(v.string()),
})
export type LocalUpstream = v.InferOutput<typeof LocalUpstream>

/** Without a `transport`, Streamable HTTP is tried first and then SSE. */
export const RemoteUpstream = v.strictObject({
  id: ServerName,
  transport: v.optional(v.picklist(['http', 'streamable-http', 'sse'])),
  url: HttpUrl,
  headers: Strings,
  /** False where a server that asks for OAuth is not to open a sign-in page. */
  signIn: v.optional(v.boolean()),
})
export type RemoteUpstream = v.InferOutput<typeof RemoteUpstream>

// Chosen by its keys, so that an error names the bad field and not the whole union.
const Upstream = v.lazy((input) =>
  v.is(v.object({ url: v.unknown() }), input) ? RemoteUpstream : LocalUpstream,
)
export type Upstream = v.InferOutput<typeof Upstream>

const HttpListener = v.strictObject({
  transport: v.picklist(['http', 'streamable-http']),
  host: v.optional(
    v.picklist(['127.0.0.1', 'localhost', '::1'], 'The gate listens on loopback only'),
    '127.0.0.1',
  ),
  port: v.optional(integer(0, 65535), 3421),
  /** Whether clients must send the agent's token. They always must where Purser's wallet is an upstream. */
  requireToken: v.optional(v.boolean(), true),
})
export type HttpListener = v.InferOutput<typeof HttpListener>

/** The gate's keys in config.json. */
export const gateSettings = {
  mode: v.optional(Mode, 'observe'),
  upstreams: v.optional(
    v.pipe(
      v.array(Upstream),
      v.maxLength(100),
      v.check(
        (all) => new Set(all.map(({ id }) => id)).size === all.length,
        'Two upstreams have the same id',
      ),
    ),
    [],
  ),
  listen: v.optional(
    v.variant('transport', [v.strictObject({ transport: v.literal('stdio') }), HttpListener]),
    { transport: 'stdio' },
  ),
  policy: v.optional(v.strictObject({ path: v.pipe(v.string(), v.minLength(1, 'Expected a path')) })),
  /** Servers whose results are labelled "trusted-tool". */
  trustedServers: v.optional(v.array(ServerName), []),
  approvals: v.optional(
    v.strictObject({ waitSeconds: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(3600)), 45) }),
    {},
  ),
}
