import { app } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst, secretField } from '../form.ts'
import { html } from '../html.ts'
import type { IconName } from '../icons.ts'
import { live } from '../live.ts'
import { button, card, empty, tile } from '../parts.ts'
import { openPhraseBackup, phraseSheet, withPhrase } from '../setup/backup.ts'
import { newPassphraseFields, newPassphraseOf, unpairingNotice } from '../unlock.ts'
import { openBackup } from './backup.ts'
import { devicesCard } from './devices.ts'
import { gaslessCard } from './gasless.ts'
import { healthCard } from './health.ts'
import { networksCard } from './networks.ts'
import { phonesCard } from './phones.ts'
import { leaveServerButtons } from './server.ts'
import { openSweep } from './sweep.ts'

function openPhrase(): void {
  if (live.needsBackup) openPhraseBackup('Recovery phrase')
  else
    openDialog('Recovery phrase', (close) =>
      withPhrase({ cancel: close, draw: ({ phrase }) => phraseSheet(phrase, { label: 'Done', run: close }) }),
    )
}

/** If the owner is asked for the passphrase again, the wallet is there by then. */
const openAddWallet = () =>
  openPhraseBackup('Add a wallet', (passphrase) =>
    app(live.needsBackup ? 'ui/phrase' : 'ui/addWallet', { passphrase }),
  )

const openPassphrase = () =>
  askFirst('Change the passphrase', {
    submit: 'Change it',
    fields: html`${unpairingNotice()}<p class="muted">The wallet locks, so agents cannot pay until you unlock it.</p>
      ${secretField('Present passphrase', 'passphrase')}${newPassphraseFields()}`,
    async run(values) {
      await app('ui/changePassphrase', { passphrase: values.passphrase ?? '', next: newPassphraseOf(values) })
      toast('The passphrase is changed, and the wallet is locked.')
    },
  })

const setting = (name: IconName, title: string, text: string, label: string, run: () => void) => html`
  <li>${tile(name)}<div class="grow"><strong>${title}</strong><small>${text}</small></div>${button({ label, look: 'small', run })}</li>`

const security = () => html`
  <ul class="rows">
    ${
      live.status?.hasWallet === false
        ? setting(
            'wallet',
            'Wallet',
            'There is none here yet, so agents cannot pay.',
            'Add a wallet',
            openAddWallet,
          )
        : setting(
            'key',
            'Recovery phrase',
            'The words that bring the wallet back on any machine.',
            'Show',
            openPhrase,
          )
    }
    ${setting('lock', 'Passphrase', 'It encrypts the keys and proves that you are the owner.', 'Change', openPassphrase)}
    ${setting('download', 'Backup', 'Unlike the phrase, it also keeps the policy, the budgets and the ledger.', 'Back up', openBackup)}
  </ul>`

const wayOut = () =>
  html`<ul class="rows">${setting('up', 'Sweep', 'Move everything to another wallet.', 'Plan a sweep', openSweep)}</ul>`

const server = () => html`<ul class="rows"><li>
  ${tile('server')}<div class="grow"><strong>Server</strong><small>The wallet runs on another machine.</small></div>${leaveServerButtons()}
</li></ul>`

export default function settings(): unknown {
  if (!live.setUp)
    return html`<div class="card">${empty('settings', 'Nothing to set yet', 'Set Purser up first.')}</div>`
  return html`${live.paired ? live.status && card('This device', server()) : card('Security', security())}${healthCard()}${phonesCard()}${devicesCard()}
    ${live.status?.hasWallet !== false && networksCard()}${live.status?.hasWallet && gaslessCard()}${live.status?.hasWallet && card('The way out', wayOut())}`
}
