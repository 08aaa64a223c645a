import { TEMPLATES } from '../../shared/policy/templates.ts'
import { clientList } from '../agents/clients.ts'
import { app, daemon } from '../calls.ts'
import { form } from '../form.ts'
import { plainPage } from '../frame.ts'
import { html } from '../html.ts'
import { access } from '../http.ts'
import type { IconName } from '../icons.ts'
import { live } from '../live.ts'
import { button, tile } from '../parts.ts'
import { restoreForm } from '../settings/backup.ts'
import { newPassphraseFields, newPassphraseOf, phraseField, showUnlocked, unlockWith } from '../unlock.ts'
import { view } from '../view.ts'
import { backup, type Revealed, withPhrase } from './backup.ts'
import { firstPolicy } from './first-policy.ts'
import { join } from './join.ts'
import { creating, isInterrupted, setup } from './progress.ts'

type Way = 'create' | 'restore' | 'file' | 'join'
type Step = 'Policy' | 'Passphrase' | 'Restore' | 'File' | 'Backup' | 'Agent' | 'Server'

const WAYS: Record<Way, { icon: IconName; title: string; text: string; steps: Step[] }> = {
  create: {
    icon: 'plus',
    title: 'Create a wallet',
    text: 'New keys, kept encrypted on this machine.',
    steps: ['Policy', 'Passphrase', 'Backup', 'Agent'],
  },
  restore: {
    icon: 'key',
    title: 'Restore a wallet',
    text: 'From its recovery phrase.',
    steps: ['Policy', 'Restore', 'Agent'],
  },
  file: {
    icon: 'download',
    title: 'Open a backup',
    text: 'From a backup file, with its policy and ledger.',
    steps: ['File', 'Agent'],
  },
  join: {
    icon: 'server',
    title: 'Connect to a server',
    text: 'Purser runs elsewhere, and you approve from here.',
    steps: ['Server'],
  },
}

export default view((scope) => {
  const policy: { text: string } = { text: TEMPLATES.everyday }
  let way: Way | undefined
  let at = 0
  let passphrase = ''
  let revealed: Revealed | undefined
  scope.onClose(() => creating.keep(undefined))

  // Where a gate has run already, its decisions are what the owner came for.
  scope.load(async () => {
    if (
      live.status &&
      (await daemon('purser/ledger', { limit: 1 })).entries.length > 0 &&
      !way &&
      !live.setUp
    )
      setup.skipped ??= true
  })

  /** The steps stay even if someone else makes a wallet here meanwhile, lest the owner take it for theirs. */
  function take(chosen: Way | undefined): void {
    way = chosen
    setup.underWay = chosen !== undefined && chosen !== 'join'
  }

  const next = (): void => void at++
  function back(): void {
    if (at === 0) take(undefined)
    else at--
  }

  async function makeHome(work: () => Promise<unknown>, given: string): Promise<void> {
    await work()
    passphrase = given
    next()
  }

  const create = (given: string, restored?: string): Promise<void> =>
    makeHome(async () => {
      if (restored === undefined) creating.keep(true)
      const made = await app('ui/create', { passphrase: given, policy: policy.text, phrase: restored })
      access.session = made.session
      if (made.phrase) revealed = { phrase: made.phrase, passphrase: given }
    }, given)

  const backupStep = () =>
    withPhrase({
      known: revealed,
      cancel: () => Object.assign(setup, { underWay: false, skipped: true }),
      cancelLabel: 'Later',
      draw: (shown) =>
        backup(shown, () => {
          passphrase = shown.passphrase
          revealed = undefined
          creating.keep(undefined)
          next()
        }),
    })

  async function finish(): Promise<void> {
    const unlocked = await unlockWith(passphrase)
    setup.underWay = false
    // A backup brings back the policy and the devices of its day, which the owner may have changed since.
    if (way === 'file') showUnlocked(unlocked)
  }

  const passphraseForm = (submit: string, above: unknown) =>
    form({
      submit,
      cancel: back,
      cancelLabel: 'Back',
      fields: html`${above}${newPassphraseFields('Passphrase')}`,
      run: (values) => create(newPassphraseOf(values), values.phrase),
    })

  const steps: Record<Step, [title: string, draw: () => unknown]> = {
    Policy: ['Pick a policy to start with', () => firstPolicy(policy, back, next)],
    Passphrase: [
      'Set a passphrase',
      () =>
        passphraseForm(
          'Create the wallet',
          html`<p class="muted">It encrypts the keys and proves that you are the owner. Never give it to an agent.</p>`,
        ),
    ],
    Restore: ['Restore your wallet', () => passphraseForm('Restore the wallet', phraseField())],
    File: ['Open a backup', () => restoreForm(back, makeHome)],
    Backup: ['Back up your wallet', backupStep],
    Agent: [
      'Connect an agent',
      () => html`<p class="muted">Give a client the wallet's tools, now or later under Agents.</p>
        ${clientList()}
        <div class="actions">${button({ label: 'Unlock and finish', look: 'primary', run: finish })}</div>`,
    ],
    Server: ['Connect to a server', () => join(back)],
  }

  const choice = (id: Way) => html`<button class="choice" @click=${() => take(id)}>
    ${tile(WAYS[id].icon, 'good')}<span><strong>${WAYS[id].title}</strong><small>${WAYS[id].text}</small></span>
  </button>`

  const welcome = () => html`
    <p class="muted">Let an AI agent spend money without trusting it. It proposes, your rules decide, and you answer the doubtful cases.</p>
    <div class="stack tight">${choice('create')}${choice('restore')}${choice('file')}${choice('join')}</div>
    <button class="link" @click=${() => (setup.skipped = true)}>Only look at the gate's decisions</button>`

  return () => {
    if (!way && isInterrupted()) {
      take('create')
      at = WAYS.create.steps.indexOf('Backup')
    }
    const order = way ? WAYS[way].steps : []
    const step = order[at]
    if (!step) return plainPage('Welcome to Purser', welcome())
    const [title, draw] = steps[step]
    const progress = html`<ol class="steps">
      ${order.map((name, index) => html`<li class=${index < at ? 'done' : ''} aria-current=${index === at ? 'step' : 'false'}>${name}</li>`)}
    </ol>`
    return plainPage(title, draw(), order.length > 1 && progress)
  }
})
