import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { act } from '../../app/owner/actions.ts'
import { caller } from '../../shared/messages/api.ts'
import { strategyApi } from '../../shared/strategy/api.ts'
import { review } from '../../shared/strategy/review.ts'
import { eventually } from './purser.js'

/** A strategy with these lines of front matter, which is looked at every second. */
export const strategyWith = (...lines) => `---\ncheck_seconds: 1\n${lines.join('\n')}\n---\nA test.\n`

/** Adds what tests of strategies do to a wallet of test/support/purser.js. */
export function piloted(wallet) {
  const call = async (method, params = {}) =>
    caller(strategyApi, (await wallet.daemon()).link.request)(method, params)
  const autopilot = async () => (await wallet.tool('agent_state')).autopilot
  return {
    ...wallet,
    autopilot,
    plan: (draft) => call('strategy/plan', { draft }),
    writeDraft(file, content) {
      mkdirSync(join(wallet.home.dir, 'strategies'), { recursive: true })
      writeFileSync(join(wallet.home.dir, 'strategies', file), content)
    },
    async activate(name, text) {
      const { sealed } = await (await wallet.daemon()).wallet('sealed', {})
      const { activation } = await review({ name, text }, sealed.settings.chains, call)
      await wallet.asOwner((owner) => act(owner, { type: 'activate-strategy', strategy: activation }))
    },
    deactivate: (name) => wallet.asOwner((owner) => act(owner, { type: 'deactivate-strategy', name })),
    /** The autopilot's swaps, deposits and withdrawals, oldest first. */
    moves: async () =>
      (await (await wallet.daemon()).wallet('strategyHistory', {})).history
        .map(({ proposal }) => proposal)
        .reverse(),
    /** Waits until the autopilot says that it is held back for this cause. */
    heldBy: (cause) =>
      eventually(async () => (await autopilot()).held.find(({ why }) => cause.test(why)), 60_000),
    /** Waits until the autopilot has looked this many more times. */
    async passes(count = 2) {
      for (let pass = 0; pass < count; pass++) {
        const now = Date.now()
        await eventually(async () => (await autopilot()).checkedAt > now)
      }
    },
  }
}
