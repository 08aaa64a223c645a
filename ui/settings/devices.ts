import type { Device } from '../../shared/messages/devices.ts'
import { act, app, wallet } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst, form } from '../form.ts'
import { moment, relative } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { button, card, code, copyButton, empty, notice, problem, show, tile } from '../parts.ts'
import { codeToCompare } from '../setup/join.ts'
import { task, view } from '../view.ts'

async function openPairing(): Promise<void> {
  const { ticket, invite, expiresAt } = await app('ui/invite', {})
  const waiting = task()
  let guest: { name: string; code: string } | undefined
  let unlocks = false
  waiting.run(async () => {
    guest = await app('ui/awaitGuest', { ticket })
  })

  const offer = () => html`<div class="stack">
    <p class="muted">Open Purser on the other device, choose "Connect to a server", and give it this invite. It lapses ${relative(expiresAt)} and works only once.</p>
    ${code(invite)} ${problem(waiting.error) ?? notice('plain', 'Waiting for the device…')}
    <div class="actions">${copyButton(invite, 'Copy invite')}</div>
  </div>`

  openDialog('Pair a device', (close) =>
    guest
      ? form({
          submit: 'They match',
          cancel: close,
          cancelLabel: 'They differ',
          abortable: true,
          fields: html`${codeToCompare(guest.code, `"${guest.name}"`)}
            ${notice('warn', 'That device will be able to approve, send and change the policy.')}
            <label class="check">
              <input type="checkbox" @change=${() => (unlocks = !unlocks)} />Let it unlock the wallet too. Choose this only if no agent can read the wallet's folder: one that can could pose as this server and get the keys.
            </label>`,
          async run() {
            await app('ui/acceptPairing', { ticket, unlocks })
            toast('The device is paired.')
            close()
          },
        })
      : offer(),
  ).then(() => app('ui/endPairing', { ticket }))
}

const openRevoke = ({ id, name }: Device) =>
  askFirst('Revoke a device', {
    submit: 'Revoke it',
    danger: true,
    fields: html`<p><strong>${name}</strong> will no longer reach this wallet or act for you.</p>`,
    run: () => act({ type: 'revoke-device', id }),
  })

const deviceRow = (device: Device) => html`
  <li>
    ${tile('device')}
    <div class="grow"><strong>${device.name}</strong><small>Paired ${moment(device.pairedAt)} · ${device.id}</small></div>
    ${button({ label: 'Revoke', look: 'small', run: () => openRevoke(device) })}
  </li>`

export const devicesCard = view((scope) => {
  const read = scope.load(() => wallet('devices', {}), /^device\./)
  const text =
    'Pair a laptop to approve from afar, with no open port. An agent here then cannot reach what you approve with.'
  return () =>
    card(
      'Paired devices',
      show(read, ({ devices }) =>
        devices.length > 0
          ? html`<ul class="rows">${devices.map(deviceRow)}</ul>`
          : empty('device', 'No device is paired', text),
      ),
      !live.paired && button({ label: 'Pair a device', icon: 'plus', look: 'small', run: openPairing }),
    )
})
