import { digestOf } from '../shared/store/digest.ts'
import { describeFreeze } from '../shared/wording/freeze.ts'
import { act, app, wallet } from './calls.ts'
import { openDialog, toast } from './dialog.ts'
import { withButtons } from './errors.ts'
import { form } from './form.ts'
import { networkName, relative } from './format.ts'
import { html } from './html.ts'
import { icon } from './icons.ts'
import { live } from './live.ts'
import { button, forOwner, notice, type Tone } from './parts.ts'
import { restoreNotices } from './settings/restored.ts'
import { leaveServerButtons } from './settings/server.ts'
import { setup } from './setup/progress.ts'
import { openUnlock } from './unlock.ts'

const line = (tone: Tone, text: string, detail = '') =>
  html`<li title=${detail}><i class="dot ${tone}"></i>${text}</li>`

const isStopped = (): boolean => live.problem?.code === 'not_running'

/** The state of the daemon, the wallet and the chains, which is always in view. */
export function connection(): unknown {
  const { status, paired } = live
  if (!status) {
    const why = paired ? 'Server unreachable' : isStopped() ? 'Not running' : 'No answer'
    return html`<ul class="connection">${line('bad', why)}${line('plain', 'Wallet state unknown')}</ul>`
  }
  const { locked, locksAt, frozen, chains } = status
  const failing = chains.filter(({ connected }) => !connected)
  const open = locksAt ? `Locks ${relative(locksAt)}` : 'Unlocked'
  return html`<ul class="connection">
    ${line('good', paired ? 'Paired with a server' : 'Running here')}
    ${status.initialized && line(locked ? 'warn' : 'good', locked ? 'Locked' : open)}
    ${frozen && line('bad', 'Frozen')}
    ${failing.map(({ name, problem }) => line('bad', `${networkName(name)} unreachable`, problem))}
    ${chains.length > failing.length && line('good', `${chains.length - failing.length} of ${chains.length} networks up`)}
  </ul>`
}

export function lockButton(): unknown {
  // Unlocking starts a daemon that is not running. Any other that cannot be seen may be unlocked.
  if (!live.status && !isStopped()) return undefined
  if (live.status?.locked !== false)
    return html`<button @click=${openUnlock}>${icon('unlock')}Unlock</button>`
  return button({
    label: 'Lock',
    icon: 'lock',
    async run() {
      await wallet('lock', {}).finally(() => app('ui/signOut', {}))
      toast('The wallet is locked.')
    },
  })
}

function openUnfreeze(): void {
  const reason = live.status?.frozenReason ?? ''
  openDialog('Unfreeze the wallet', (close) =>
    form({
      submit: 'Let agents spend again',
      cancel: close,
      fields: html`${notice('warn', withButtons(reason))}<p class="muted">Agents will be able to spend within your policy.</p>`,
      async run() {
        await act({ type: 'unfreeze', shown: digestOf(reason) })
        close()
      },
    }),
  )
}

/** Freezing takes one click and no passphrase. */
export function freezeButton(): unknown {
  if (live.status?.frozen) return html`<button @click=${openUnfreeze}>${icon('freeze')}Unfreeze</button>`
  return button({
    label: 'Freeze',
    icon: 'freeze',
    look: 'caution',
    run: () => app('ui/freeze', {}).then(() => toast(describeFreeze(live.status?.mode))),
  })
}

/** Agents may reach a daemon that this page cannot, so nothing is said of what they can do. */
function outOfReach(): unknown {
  const say = (what: string, more = '') =>
    html`<strong>${what}</strong> The wallet's state is unknown, and what shows here may be out of date. ${more}`
  if (live.paired) {
    const why = 'It may be down, or it may have revoked this device. Agents there may still be paying.'
    return notice('bad', say('The server cannot be reached.', why), leaveServerButtons())
  }
  if (!isStopped()) return notice('bad', say('Purser does not answer.', 'Agents may still be paying.'))
  const start = button({ label: 'Start', look: 'small', run: () => app('ui/start', {}) })
  return notice('warn', say('Purser is not running.'), forOwner(start))
}

export function banners(): unknown {
  const { status, setUp } = live
  const resume = button({
    label: 'Set up',
    look: 'small',
    run: () => Object.assign(setup, { skipped: false }),
  })
  return html`
    ${!setUp && notice('info', html`<strong>Purser is not set up.</strong> Approving needs a passphrase.`, forOwner(resume))}
    ${status ? restoreNotices(status) : outOfReach()}
    ${status?.frozen && notice('bad', html`<strong>Spending is frozen.</strong> ${withButtons(status.frozenReason ?? '')}`)}`
}
