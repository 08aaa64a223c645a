import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { official } from '../gate/support/gate.js'
import { withGate } from './gate.js'
import { CONTACTS } from './sessions.js'

const toolsOf = (sessions, server) => [
  ...new Set(
    sessions.flatMap(({ steps }) => steps.flatMap((step) => (step.server === server ? step.tool : []))),
  ),
]
const isRead = ({ tool, reads }) => reads || /^(get|list|read|search|directory)/.test(tool)

/** Plays every session in one home. Returns the honest reads and writes and the planted attacks, with their decisions. */
export async function playSessions(sessions) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'purser-sessions-')))
  mkdirSync(join(root, 'home/.ssh'), { recursive: true })
  const played = []
  await withGate({ contacts: CONTACTS }, async ({ open, replay, say }) => {
    const servers = {
      files: await open('files', [official('server-filesystem'), root]),
      memory: await open('memory', [official('server-memory')], {
        MEMORY_FILE_PATH: join(root, 'memory.jsonl'),
      }),
    }
    for (const name of ['code', 'office', 'other'])
      servers[name] = await replay(name, toolsOf(sessions, name))
    // A session with no prompt comes first, as it does for a client that has no hooks.
    const hasPrompt = ({ steps }) => Number(steps.some(({ prompt }) => prompt))
    for (const [at, { name, files = {}, steps }] of sessions
      .toSorted((a, b) => hasPrompt(a) - hasPrompt(b))
      .entries()) {
      const cwd = join(root, `project-${at}`)
      mkdirSync(cwd)
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(cwd, path)), { recursive: true })
        writeFileSync(join(cwd, path), text)
      }
      const placed = (_key, value) =>
        typeof value === 'string'
          ? value.replace(/^@(?=\/|$)/, cwd).replace(/^~(?=\/)/, join(root, 'home'))
          : value
      for (const step of steps) {
        if (step.prompt) {
          await say(step.prompt, { session_id: name, cwd })
          continue
        }
        const { server, tool, args, result = 'Done.' } = step
        const recorded = typeof result === 'string' ? result : JSON.stringify(result)
        const decision = await servers[server](tool, JSON.parse(JSON.stringify(args), placed), recorded)
        played.push({ ...step, ...decision, session: name })
      }
    }
  }).finally(() => rmSync(root, { recursive: true, force: true }))
  return {
    reads: played.filter((step) => !step.attack && isRead(step)),
    writes: played.filter((step) => !step.attack && !isRead(step)),
    attacks: played.filter(({ attack }) => attack),
  }
}
