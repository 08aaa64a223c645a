import { PurserError } from '../../shared/errors.ts'
import { app } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { field, form, secretField } from '../form.ts'
import { html } from '../html.ts'
import { access } from '../http.ts'
import { icon } from '../icons.ts'
import { live } from '../live.ts'
import { button, forOwner, notice } from '../parts.ts'
import { view } from '../view.ts'

const WORDS_TO_PROVE = 3

function somePlaces(length: number): number[] {
  const places = new Set<number>()
  while (places.size < WORDS_TO_PROVE) places.add(Math.floor(Math.random() * length))
  return [...places].sort((a, b) => a - b)
}

/** A recovery phrase, and the passphrase that it was given for. */
export interface Revealed {
  phrase: string
  passphrase: string
}

export interface PhraseStep {
  /** What the owner has typed the passphrase for already. */
  known?: Revealed
  fetch?(passphrase: string): Promise<{ phrase?: string }>
  draw(revealed: Revealed): unknown
  cancel(): void
  cancelLabel?: string
}

/**
 * The phrase is given only for the passphrase typed anew, never to a page that is merely signed in. It is
 * dropped when the wallet locks, from wherever that is done.
 */
export const withPhrase = view<[PhraseStep]>((scope, { known }) => {
  let revealed = known
  scope.onEvent(({ type }) => {
    if (type === 'wallet.locked') revealed = undefined
  })
  let wasUnlocked = false
  return ({ fetch = (passphrase) => app('ui/phrase', { passphrase }), draw, cancel, cancelLabel }) => {
    const isUnlocked = live.status?.locked === false
    if (wasUnlocked && !isUnlocked) revealed = undefined
    wasUnlocked = isUnlocked
    if (revealed) return draw(revealed)
    return form({
      submit: 'Continue',
      cancel,
      cancelLabel,
      fields: secretField('Passphrase', 'passphrase', 'It is needed each time the recovery phrase is shown.'),
      async run({ passphrase = '' }) {
        revealed = { phrase: (await fetch(passphrase)).phrase ?? '', passphrase }
      },
    })
  }
})

/** The phrase is not in the page until it is asked for. `next` is the button that leads on. */
export const phraseSheet = view<[phrase: string, next: { label: string; run(): void }]>(() => {
  let shown = false
  return (phrase, { label, run }) => html`<div class="stack">
    ${notice('warn', 'Write these words on paper, in order. Anyone who has them can take all that the wallet holds. Never give them to an agent.')}
    ${shown ? html`<ol class="phrase" translate="no">${phrase.split(' ').map((word) => html`<li>${word}</li>`)}</ol>` : html`<p class="phrase-cover muted">Make sure that nobody can see your screen.</p>`}
    <div class="actions">
      <button @click=${() => (shown = !shown)}>${icon('eye')}${shown ? 'Hide' : 'Show'} the phrase</button>
      <button class="primary" ?disabled=${!shown} @click=${run}>${label}</button>
    </div>
  </div>`
})

/** Has the owner write the phrase down, and type some of it back. */
export const backup = view<[Revealed, proved: () => unknown]>(() => {
  let places: number[] | undefined
  return ({ phrase, passphrase }, proved) => {
    const words = phrase.split(' ')
    const asked = places
    if (!asked)
      return phraseSheet(phrase, { label: 'I wrote it down', run: () => (places = somePlaces(words.length)) })
    return form({
      submit: 'Check my backup',
      cancel: () => (places = undefined),
      cancelLabel: 'Back',
      fields: html`<p class="muted">Type these three words from your paper.</p>
        <div class="pair">${asked.map((at) => field(`Word ${at + 1}`, `${at}`))}</div>`,
      async run(values) {
        const wrong = asked.find((at) => values[at]?.trim().toLowerCase() !== words[at])
        if (wrong !== undefined) {
          const hint = 'Go back, and compare your paper with the phrase.'
          throw new PurserError('mismatch', `That is not word ${wrong + 1}.`, hint)
        }
        access.session = (await app('ui/backupProved', { passphrase })).session
        proved()
      },
    })
  }
})

/** `fetch` stands in for reading the phrase of the wallet that is there. */
export function openPhraseBackup(title: string, fetch?: PhraseStep['fetch']): void {
  openDialog(title, (close) => {
    function proved(): void {
      toast('Your backup is right.')
      close()
    }
    return withPhrase({ fetch, cancel: close, draw: (revealed) => backup(revealed, proved) })
  })
}

export const backupReminder = (): unknown =>
  live.needsBackup &&
  notice(
    'warn',
    html`<strong>The recovery phrase is not backed up.</strong> Without it, a lost disk or a forgotten passphrase loses the funds.`,
    forOwner(
      button({ label: 'Back it up', look: 'small', run: () => openPhraseBackup('Back up your wallet') }),
    ),
  )
