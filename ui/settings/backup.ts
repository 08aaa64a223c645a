import { PASSPHRASE_HEADER } from '../../shared/messages/safekeeping-api.ts'
import { openDialog, toast } from '../dialog.ts'
import { download } from '../download.ts'
import { form, labelled, secretField } from '../form.ts'
import { html } from '../html.ts'
import { fetchOwn } from '../http.ts'

const SUFFIX = '.purser-backup'

const transfer = (passphrase: string, file?: Blob): Promise<Response> =>
  fetchOwn('/ui/backup', file, { [PASSPHRASE_HEADER]: encodeURIComponent(passphrase) })

export function openBackup(): void {
  openDialog('Back up', (close) =>
    form({
      submit: 'Download the backup',
      cancel: close,
      fields: html`<p class="muted">One encrypted file with the keys, the policy, the ledger and the deals. Purser pauses while it is made.</p>
        ${secretField('Passphrase', 'passphrase', "The file opens with today's passphrase, also after you change that.")}`,
      async run({ passphrase = '' }) {
        await download(await transfer(passphrase), `${new Date().toISOString().slice(0, 10)}${SUFFIX}`)
        toast('The backup is made. Keep it off this machine.')
        close()
      },
    }),
  )
}

/** `around` is given the restoring, and the passphrase that then opens the wallet. */
export const restoreForm = (
  back: () => void,
  around: (work: () => Promise<unknown>, passphrase: string) => unknown,
) =>
  form({
    submit: 'Restore the backup',
    cancel: back,
    cancelLabel: 'Back',
    fields: html`${labelled('Backup file', html`<input type="file" name="file" required />`)}
      ${secretField('Passphrase', 'passphrase', 'The one that you had when the backup was made.')}
      <p class="muted">If the wallet has paid since then, it freezes until you have looked. Stop any other copy of it first.</p>`,
    run({ passphrase = '' }, element) {
      const file = new FormData(element).get('file')
      return file instanceof Blob && around(() => transfer(passphrase, file), passphrase)
    },
  })
