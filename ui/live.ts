import { type ErrorBody, errorBody } from '../shared/errors.ts'
import type { Event } from '../shared/messages/daemon-api.ts'
import { Push, type Snapshot } from '../shared/messages/ui-api.ts'
import { parse } from '../shared/schema.ts'
import { sleep } from '../shared/time.ts'
import { access, fetchOwn } from './http.ts'
import { redraw } from './redraw.ts'

/** The page's own event, for when the daemon has come back, or the wallet was locked or unlocked. */
export const RECONNECTED = 'app.reconnected'

const RETRY_MS = 1000

/** The state of the wallet as last pushed. It is changed in place. */
export const live: Snapshot & { ready: boolean; refusal?: ErrorBody & { token: string } } = {
  ready: false,
  dashboard: false,
  paired: false,
  setUp: false,
  needsBackup: false,
  approvals: [],
}

const listeners = new Set<(event: Event) => void>()

export function onEvent(listener: (event: Event) => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

function announce(event: Event): void {
  for (const listener of [...listeners]) listener(event)
}

const epochOf = ({ status }: Snapshot): string => `${status?.startedAt} ${status?.locked}`

function take({ snapshot, event }: Push): void {
  if (event) announce(event)
  if (!snapshot) return
  const changed = snapshot.status && epochOf(snapshot) !== epochOf(live)
  Object.assign(
    live,
    { status: undefined, mark: undefined, problem: undefined, refusal: undefined, ready: true },
    snapshot,
  )
  if (changed) announce({ id: 0, at: Date.now(), type: RECONNECTED, summary: '' })
}

async function readPushes(): Promise<void> {
  const reader = (await fetchOwn('/ui/events')).body?.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    const [first, ...others] = read.value.split('\n')
    const whole = [rest + first, ...others]
    rest = whole.pop() ?? ''
    for (const line of whole) take(parse(Push, JSON.parse(line)))
    redraw()
  }
}

/** Follows the server until it refuses the token. Only the dashboard, which holds no secret, reconnects. */
export async function follow(): Promise<void> {
  for (; !access.ended; await sleep(RETRY_MS)) {
    const error = await readPushes().then(() => undefined, errorBody)
    Object.assign(live, { status: undefined, problem: undefined, approvals: [] })
    live.refusal = error?.code === 'unauthorized' ? { ...error, token: access.token } : undefined
    access.ended = live.ready && !live.dashboard
    redraw()
    if (live.refusal) return
  }
}
