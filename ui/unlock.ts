import { PurserError } from '../shared/errors.ts'
import type { Unlocked } from '../shared/messages/secret-api.ts'
import { unpairingWarning } from '../shared/wording/devices.ts'
import { app, wallet } from './calls.ts'
import { openDialog, toast } from './dialog.ts'
import { withButtons } from './errors.ts'
import { form, labelled, secretField, selectField, type Values } from './form.ts'
import { moment } from './format.ts'
import { html } from './html.ts'
import { access } from './http.ts'
import { live } from './live.ts'
import { facts, notice } from './parts.ts'
import { view } from './view.ts'

const DURATIONS = [
  ['', 'Until I lock it'],
  ['3600', 'For 1 hour'],
  ['28800', 'For 8 hours'],
  ['86400', 'For 24 hours'],
] as const

export async function unlockWith(passphrase: string, seconds?: number): Promise<Unlocked> {
  const { session, unlocked } = await app('ui/unlock', { passphrase, seconds })
  access.session = session
  return unlocked
}

export const newPassphraseFields = (label = 'New passphrase') => html`
  ${secretField(label, 'next', 'At least 12 characters. Five random words make a good one.')}
  ${secretField('Type it again', 'again')}`

export function newPassphraseOf({ next = '', again }: Values): string {
  if (next !== again) throw new PurserError('mismatch', 'The two passphrases differ.', 'Type them again.')
  return next
}

export const phraseField = () =>
  labelled(
    'Recovery phrase',
    html`<textarea name="phrase" rows="3" spellcheck="false" autocapitalize="off" required></textarea>`,
    '12 to 24 words, in order.',
  )

export const unpairingNotice = view((scope) => {
  const read = scope.load(() => wallet('devices', {}), /^device\./)
  return () => {
    const warning = unpairingWarning(read.value?.devices)
    return warning && notice('warn', warning)
  }
})

function openRecovery(): void {
  openDialog('Set a new passphrase', (close) =>
    form({
      submit: 'Set passphrase',
      cancel: close,
      fields: html`<p class="muted">Your recovery phrase proves that the wallet is yours. Its policy and history stay.</p>
        ${unpairingNotice()}${phraseField()}${newPassphraseFields()}`,
      async run(values) {
        await app('ui/recover', { phrase: values.phrase ?? '', passphrase: newPassphraseOf(values) })
        toast('The new passphrase is set.')
        close()
      },
    }),
  )
}

/** Only the owner can notice that the store was rolled back to an older policy. */
const unlockedFacts = (
  { policyVersion, sealedAt, locksAt, frozenReason, devices, phones, suspended }: Unlocked,
  close: () => void,
) => html`
  <div class="stack">
    ${notice('good', 'The wallet is unlocked. Check that this is as you left it.')}
    ${frozenReason && notice('bad', html`<strong>Spending is frozen.</strong> ${withButtons(frozenReason)}`)}
    ${facts([
      ['Policy', sealedAt && `Version ${policyVersion}, sealed ${moment(sealedAt)}`],
      ['Paired devices', devices.map(({ name }) => name).join(', ') || 'None'],
      ['Phones', phones?.map(({ name }) => name).join(', ')],
      ['Suspended', suspended?.map(({ kind, name }) => `${kind} ${name}`).join(', ')],
      ['Locks', locksAt ? moment(locksAt) : 'When you lock it'],
    ])}
    <div class="actions"><button class="primary" @click=${close}>Done</button></div>
  </div>`

export const showUnlocked = (unlocked: Unlocked): Promise<void> =>
  openDialog('Unlocked', (close) => unlockedFacts(unlocked, close))

export async function openUnlock(): Promise<void> {
  const answer: { unlocked?: Unlocked } = {}
  await openDialog('Unlock the wallet', (close) =>
    form({
      submit: 'Unlock',
      cancel: close,
      fields: html`${secretField('Passphrase', 'passphrase')} ${selectField('Keep it unlocked', 'seconds', DURATIONS)}
        ${!live.paired && html`<button type="button" class="link" @click=${openRecovery}>Forgot the passphrase?</button>`}`,
      async run({ passphrase = '', seconds }) {
        answer.unlocked = await unlockWith(passphrase, seconds ? Number(seconds) : undefined)
        close()
      },
    }),
  )
  if (answer.unlocked) await showUnlocked(answer.unlocked)
}
