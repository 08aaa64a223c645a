import type { LightningInvoice } from '../../shared/families/lightning/api.ts'
import { receivingApi } from '../../shared/messages/receiving-api.ts'
import { assetsOf, type Chain } from '../../shared/money/assets.ts'
import { qrPath } from '../../shared/qr.ts'
import { PROVED } from '../../shared/wording/address.ts'
import { callerOf, wallet } from '../calls.ts'
import { field, form, selectField } from '../form.ts'
import { exact, networkName } from '../format.ts'
import { html } from '../html.ts'
import { mark } from '../mark.ts'
import { button, copyButton, empty, facts, forOwner, notice, show, time } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { backupReminder } from '../setup/backup.ts'
import { view } from '../view.ts'
import { provedAddress } from './proof.ts'

export function qrCode(text: string, label = 'The address as a QR code'): unknown {
  const { path, size } = qrPath(text)
  return html`<svg class="qr" viewBox="0 0 ${size} ${size}" role="img" aria-label=${label}><path d=${path} /></svg>`
}

function addressOn(chain: Chain, address: string): unknown {
  const symbols = assetsOf(chain).map(({ symbol }) => symbol)
  return html`
    <div class="receive">${qrCode(address)}<p class="mono">${address}</p>${copyButton(address, 'Copy address')}</div>
    ${
      mark()
        ? notice('bad', html`<strong>This is a ${mark()}.</strong> Never send real funds to it.`)
        : notice(
            'warn',
            html`Send only ${symbols.join(', ')}, and only on <strong>${networkName(chain.name)}</strong>.`,
          )
    }`
}

/** The owner's process gives only an invoice that it has proved. */
const byInvoice = view(() => {
  let made: LightningInvoice | undefined
  const making = () =>
    form({
      submit: 'Make invoice',
      fields: html`${field('Amount in BTC', 'amount', { decimal: true })} ${field('What it is for', 'memo', { optional: true })}`,
      async run({ amount = '', memo }) {
        made = await callerOf(receivingApi)('ui/lightningInvoice', { amount, memo: memo || undefined })
      },
    })
  return () =>
    made
      ? html`<div class="receive">${qrCode(made.invoice, 'The invoice as a QR code')}<p class="mono">${made.invoice}</p>${copyButton(made.invoice, 'Copy invoice')}</div>
          ${facts([
            ['Amount', `${exact(made.amount)} BTC`],
            ['Expires', time(made.expiresAt)],
          ])}
          ${notice('good', PROVED)}
          <div class="actions">${button({ label: 'Make another', run: () => (made = undefined) })}</div>`
      : html`<p class="muted">Lightning has no standing address. Each payment needs an invoice.</p>${forOwner(making())}`
})

async function sealedChains(): Promise<Chain[]> {
  return (await readSealed()).sealed?.settings.chains ?? []
}

export const receive = view((scope) => {
  const chains = scope.load(sealedChains)
  // A locked wallet names no address, and the passphrase can still prove one.
  const claimed = scope.load(() => wallet('addresses', {}))
  let chosen: string | undefined
  return () =>
    show(chains, (all) => {
      const chain = all.find(({ name }) => name === chosen) ?? all[0]
      if (!chain) return empty('globe', 'No network is on', 'Turn one on in config.json, then seal it.')
      const networks = all.map(({ name }) => [name, networkName(name)] as const)
      return html`<div class="stack">
        ${backupReminder()}
        ${selectField('Network', 'chain', networks, { value: chain.name, onChange: (name) => (chosen = name) })}
        ${
          chain.family === 'rgb'
            ? notice('warn', 'RGB has no standing address. Make an invoice on your node.')
            : chain.family === 'lightning'
              ? byInvoice()
              : provedAddress({
                  chain: chain.name,
                  claimed: claimed.value?.addresses.find((each) => each.chain === chain.name)?.address,
                  draw: (address) => addressOn(chain, address),
                })
        }
      </div>`
    })
})
