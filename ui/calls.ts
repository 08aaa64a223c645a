import type * as v from 'valibot'
import { hasCode } from '../shared/errors.ts'
import { type Api, type Caller, caller } from '../shared/messages/api.ts'
import { daemonApi } from '../shared/messages/daemon-api.ts'
import type { OwnerAction } from '../shared/messages/owner-action.ts'
import { parseToolResult } from '../shared/messages/tool-result.ts'
import { openApi, signedApi } from '../shared/messages/ui-api.ts'
import { walletApi } from '../shared/messages/wallet-api.ts'
import { post } from './http.ts'
import { signIn } from './sign-in.ts'

/** What needs the owner asks for the passphrase, and then goes on with the very same parameters. */
async function request(method: string, params: unknown): Promise<unknown> {
  try {
    return await post(method, params)
  } catch (error) {
    if (!hasCode(error, 'passphrase_needed')) throw error
    await signIn()
    return post(method, params)
  }
}

/** Calls the methods of any API that the daemon or the owner's process serves. */
export const callerOf = <A extends Api>(api: A): Caller<A> => caller(api, request)

export const app = callerOf({ ...openApi, ...signedApi })
export const daemon = callerOf(daemonApi)
export const wallet = caller(walletApi, (method, params) => request(`wallet/${method}`, params))

/** Has the owner's process sign exactly this action. */
export const act = (action: OwnerAction) => app('ui/act', { action })

/** Calls one of the agent's tools, and parses its result. */
export async function tool<S extends v.GenericSchema>(
  name: string,
  args: object,
  result: S,
): Promise<v.InferOutput<S>> {
  return parseToolResult(result, await request('tools/call', { name, arguments: args }))
}
