// What a paired device can do about its server.
import { app } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst } from '../form.ts'
import { html } from '../html.ts'
import { button } from '../parts.ts'
import { join } from '../setup/join.ts'

function openPairAgain(): void {
  openDialog('Pair again', (close) =>
    join(close, () => {
      toast('This device is paired.')
      close()
    }),
  )
}

const openForget = () =>
  askFirst('Forget the server', {
    submit: 'Forget it',
    danger: true,
    fields: html`<p>This device deletes its keys, and needs a new invite to reach the wallet again.</p>
      <p class="muted">Nothing changes on the server. If it still lists this device, revoke it there.</p>`,
    run: () => app('ui/forgetServer', {}),
  })

export const leaveServerButtons = () => html`
  ${button({ label: 'Pair again', look: 'small', run: openPairAgain })}
  ${button({ label: 'Forget the server', look: 'small', run: openForget })}`
