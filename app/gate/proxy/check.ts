import { PurserError } from '../../../shared/errors.ts'
import { LEGACY_REVISIONS } from '../../../shared/messages/mcp.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { VERSION } from '../../home/install.ts'
import { bridged } from './bridge.ts'
import { openMember } from './member.ts'
import type { Connect } from './peer.ts'

export const CHECK_MS = 20_000

/** Starts a server, greets it and ends it again. Rejects with the cause unless it answers. */
export async function checkServer(id: string, connect: Connect): Promise<void> {
  let ending: Error | undefined
  const ignore = (): void => {}
  const member = openMember(id, bridged(connect), ignore, (error) => (ending = error))
  const clientInfo = { name: 'purser-check', version: VERSION }
  const greeting = member.greet('initialize', {
    protocolVersion: LEGACY_REVISIONS[0],
    capabilities: {},
    clientInfo,
  })
  try {
    if (await within(CHECK_MS, greeting)) return
    const message = `${quote(id)} did not answer within ${CHECK_MS / 1000} s.`
    throw new PurserError('upstream_failed', message, 'Check that it is an MCP server.')
  } catch (error) {
    throw ending ?? error
  } finally {
    await member.close()
  }
}
