import { app } from '../calls.ts'
import { field, form } from '../form.ts'
import { html } from '../html.ts'
import { newPassphraseFields, newPassphraseOf } from '../unlock.ts'
import { view } from '../view.ts'

/** Both ends of a pairing show the same code, unless someone else is in between. */
export const codeToCompare = (code: string, other: string) => html`
  <p class="muted">Go on only if ${other} shows this same code.</p>
  <p class="pairing-code mono">${code}</p>`

export const join = view<[back: () => void, paired?: () => void]>((scope, back, paired) => {
  let joining: { ticket: string; code: string } | undefined
  function leave(): void {
    if (joining) app('ui/endPairing', { ticket: joining.ticket })
    joining = undefined
  }
  scope.onClose(leave)

  const compare = ({ ticket, code }: NonNullable<typeof joining>) =>
    form({
      submit: 'They match',
      cancel: leave,
      cancelLabel: 'They differ',
      abortable: true,
      fields: html`${codeToCompare(code, 'the server')}<p class="muted">Confirm it there too.</p>`,
      run: () => app('ui/acceptPairing', { ticket }).then(paired),
    })

  return () =>
    joining
      ? compare(joining)
      : form({
          submit: 'Connect',
          cancel: back,
          cancelLabel: 'Back',
          fields: html`${field('Invite', 'invite', { hint: 'On the server, choose "Pair a device" in Settings or run "purser pair". It works once.' })}
            ${newPassphraseFields('Passphrase for this device')}`,
          async run(values) {
            joining = await app('ui/join', {
              invite: values.invite ?? '',
              passphrase: newPassphraseOf(values),
            })
          },
        })
})
