import { digestOf } from '../shared/store/digest.ts'
import { act, app, wallet } from './calls.ts'
import { openDialog, toast } from './dialog.ts'
import { form } from './form.ts'
import { capital, relative } from './format.ts'
import { html } from './html.ts'
import { icon } from './icons.ts'
import { live } from './live.ts'
import { button, forOwner, notice, type Tone } from './parts.ts'
import { setup } from './setup/progress.ts'
import { openUnlock } from './unlock.ts'

const line = (tone: Tone, text: string, detail = '') =>
  html`<li title=${detail}><i class="dot ${tone}"></i>${text}</li>`

/** The state of the daemon, the wallet and the chains, which is always in view. */
export function connection(): unknown {
  const { status, paired } = live
  if (!status)
    return html`<ul class="connection">${line('bad', paired ? 'Server unreachable' : 'Not running')}</ul>`
  const { locked, locksAt, frozen, chains } = status
  const failing = chains.filter(({ connected }) => !connected)
  const open = locksAt ? `Locks ${relative(locksAt)}` : 'Unlocked'
  return html`<ul class="connection">
    ${line('good', paired ? 'Paired with a server' : 'Running here')}
    ${status.initialized && line(locked ? 'warn' : 'good', locked ? 'Locked' : open)}
    ${frozen && line('bad', 'Frozen')}
    ${failing.map(({ name, problem }) => line('bad', `${capital(name)} unreachable`, problem))}
    ${chains.length > failing.length && line('good', `${chains.length - failing.length} of ${chains.length} networks up`)}
  </ul>`
}

export function lockButton(): unknown {
  if (live.status?.locked !== false)
    return html`<button @click=${openUnlock}>${icon('unlock')}Unlock</button>`
  return button({
    label: 'Lock',
    icon: 'lock',
    async run() {
      await Promise.all([wallet('lock', {}), app('ui/signOut', {})])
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
      fields: html`${notice('warn', reason)}<p class="muted">Agents will be able to spend within your policy.</p>`,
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
    run: () => app('ui/freeze', {}).then(() => toast('Frozen. Agents can spend nothing.')),
  })
}

function stopped(): unknown {
  if (live.paired) return notice('bad', html`<strong>The server cannot be reached.</strong> Trying again.`)
  const start = button({ label: 'Start', look: 'small', run: () => app('ui/start', {}) })
  return notice(
    'warn',
    html`<strong>Purser is not running.</strong> Agents can spend nothing.`,
    forOwner(start),
  )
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
    ${!status && stopped()}
    ${status?.frozen && notice('bad', html`<strong>Spending is frozen.</strong> ${status.frozenReason}`)}`
}
