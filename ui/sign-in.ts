import { PurserError } from '../shared/errors.ts'
import { caller } from '../shared/messages/api.ts'
import { openApi } from '../shared/messages/ui-api.ts'
import { openDialog } from './dialog.ts'
import { form, secretField } from './form.ts'
import { html } from './html.ts'
import { access, post } from './http.ts'

let asking: Promise<void> | undefined

async function ask(): Promise<void> {
  access.session = ''
  await openDialog('Enter your passphrase', (close) =>
    form({
      submit: 'Continue',
      cancel: close,
      abortable: true,
      fields: html`<p class="muted">Only you can do this. You will be asked again after 15 idle minutes.</p>
        ${secretField('Passphrase', 'passphrase')}`,
      async run({ passphrase = '' }) {
        access.session = (await caller(openApi, post)('ui/signIn', { passphrase })).session
        close()
      },
    }),
  )
  if (!access.session) throw new PurserError('cancelled', 'No passphrase was given.', 'Try again.')
}

/** Calls that need the owner at the same time share one question. */
export function signIn(): Promise<void> {
  asking ??= ask().finally(() => {
    asking = undefined
  })
  return asking
}
