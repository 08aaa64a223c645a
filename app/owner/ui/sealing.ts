import { hash } from 'node:crypto'
import writeFileAtomic from 'write-file-atomic'
import { errorBody } from '../../../shared/errors.ts'
import type { Result } from '../../../shared/messages/api.ts'
import type { openApi } from '../../../shared/messages/ui-api.ts'
import type { ChangedDecision } from '../../../shared/messages/wallet-api.ts'
import type { Policy } from '../../../shared/policy/document.ts'
import { replay } from '../../../shared/policy/replay.ts'
import type { DaemonCalls } from '../../daemon/client.ts'
import { readSettings } from '../../home/drafts.ts'
import { type Home, readBytes, readText } from '../../home/home.ts'
import { ledgerPages } from '../ledger-export.ts'

const CHANGES_SHOWN = 50

export function draftsOnDisk(home: Home, known?: string): Result<typeof openApi, 'ui/drafts'> {
  const bytes = readBytes(home.policy)
  const text = bytes && hash('sha256', bytes) === known ? undefined : readText(home.policy)
  try {
    return { text, settings: readSettings(home) }
  } catch (error) {
    return { text, problem: errorBody(error) }
  }
}

export async function changedDecisions(
  daemon: DaemonCalls,
  policy: Policy,
): Promise<Result<typeof openApi, 'ui/replay'>> {
  async function* entries() {
    for await (const page of ledgerPages((wanted) => daemon.call('purser/ledger', wanted))) yield* page
  }
  const { sealed } = await daemon.wallet('sealed', {})
  const changed: ChangedDecision[] = []
  let [total, unjudged] = [0, 0]
  for await (const decision of replay({ policy }, entries(), sealed, () => unjudged++)) {
    total++
    if (changed.push(decision) > CHANGES_SHOWN) changed.shift()
  }
  return { changed: changed.reverse(), total, unjudged }
}

/** Makes policy.yaml say what was sealed. Edits in it that were never sealed go to the returned path. */
export async function saveSealedText(
  home: Home,
  text: string,
  earlier?: string,
): Promise<string | undefined> {
  const onDisk = readText(home.policy)
  const unsealed = onDisk !== undefined && onDisk !== earlier && onDisk !== text
  const keptAs = `${home.policy}.${Date.now()}.unsealed`
  if (unsealed) await writeFileAtomic(keptAs, onDisk)
  await writeFileAtomic(home.policy, text)
  return unsealed ? keptAs : undefined
}
