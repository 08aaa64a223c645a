import type * as v from 'valibot'
import { parse } from '../schema.ts'
import { unknownMethod } from './link.ts'

/** A set of methods, each with the schema of its parameters and of its result. */
export type Api = Record<string, { params: v.GenericSchema; result: v.GenericSchema }>

export type Params<A extends Api, M extends keyof A> = v.InferOutput<A[M]['params']>
export type Result<A extends Api, M extends keyof A> = v.InferOutput<A[M]['result']>

export type Caller<A extends Api> = <M extends keyof A & string>(
  method: M,
  params: v.InferInput<A[M]['params']>,
) => Promise<Result<A, M>>

export type Handlers<A extends Api, Context = void> = {
  [M in keyof A]: (params: Params<A, M>, context: Context) => Result<A, M> | Promise<Result<A, M>>
}

function methodOf(api: Api, method: string): Api[string] {
  const schemas = Object.hasOwn(api, method) ? api[method] : undefined
  if (!schemas) throw unknownMethod(method)
  return schemas
}

/** Calls an API's methods through `request`, and parses what comes back. */
export function caller<A extends Api>(
  api: A,
  request: (method: string, params: unknown) => Promise<unknown>,
): Caller<A> {
  return async (method, params) =>
    parse(
      methodOf(api, method).result,
      await request(method, params),
      'invalid_answer',
      'Another version of Purser may be running: run `purser stop`, then try again.',
    )
}

/** Serves an API: parses the parameters of a call and hands them to its handler. */
export function dispatcher<A extends Api, Context = void>(
  api: A,
  handlers: Handlers<A, Context>,
): (method: string, params: unknown, context: Context) => unknown {
  return (method, params, context) => {
    const parsed = parse(methodOf(api, method).params, params ?? {})
    return handlers[method as keyof A](parsed, context)
  }
}
