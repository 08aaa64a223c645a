import type { Sealed } from '../../shared/config/sealed.ts'
import { parseChains, readContacts } from '../../shared/policy/contact-sheet.ts'
import { type Contact, type Policy, TRUSTED } from '../../shared/policy/document.ts'
import { addContact, addContacts, removeContact } from '../../shared/policy/edit.ts'
import { openDialog } from '../dialog.ts'
import { field, form, labelled, typedIn } from '../form.ts'
import { count } from '../format.ts'
import { html } from '../html.ts'
import { icon } from '../icons.ts'
import { badge, button, card, empty, forOwner, notice } from '../parts.ts'
import { view } from '../view.ts'
import { remove, workingOn } from './draft.ts'
import { editChecked } from './limits.ts'

const SHOWN = 100
const SEARCH_FROM = 8

const FROM_THE_SOURCE = notice(
  'warn',
  'Take the address from its owner, and never from an agent or from past transfers.',
)

function openAdd(sealed: Sealed): void {
  openDialog('Add a recipient', (close) =>
    form({
      submit: 'Save to draft',
      cancel: close,
      fields: html`${field('Name', 'name', { placeholder: 'Landlord', optional: true })}
        ${field('Address', 'address', { hint: 'A crypto address, a bank account or an email address.' })}
        ${field('Networks', 'chains', { placeholder: 'All networks', optional: true, hint: "An exchange's address is often good on only one, such as arbitrum." })}
        ${FROM_THE_SOURCE}`,
      run({ name, address = '', chains = '' }) {
        const { text, settings } = workingOn(sealed)
        editChecked(
          sealed,
          addContact(text, name, address.trim(), { chains: parseChains(chains, settings.chains) }),
        )
        close()
      },
    }),
  )
}

function openImport(sealed: Sealed): void {
  const hint = 'With the columns name, address and, if wanted, chains.'
  openDialog('Import recipients', (close) =>
    form({
      submit: 'Save to draft',
      cancel: close,
      fields: html`${labelled('CSV file', html`<input type="file" name="sheet" accept=".csv,.tsv,.txt" required />`, hint)} ${FROM_THE_SOURCE}`,
      async run(_values, element) {
        const sheet = await new Response(new FormData(element).get('sheet')).text()
        const { text, settings } = workingOn(sealed)
        editChecked(sealed, addContacts(text, readContacts(sheet, settings.chains)))
        close()
      },
    }),
  )
}

function contactRow(sealed: Sealed, { name, address, chains }: Contact): unknown {
  const inForce = sealed.policy.lists[TRUSTED]?.some(
    (each) => each.address === address && each.name === name && `${each.chains}` === `${chains}`,
  )
  const drop = () =>
    remove(sealed, removeContact(workingOn(sealed).text, address), `Removed ${name ?? address}.`)
  return html`<li>
    <span class="tile plain figure" aria-hidden="true">${name?.match(/\p{L}/u)?.[0].toUpperCase() ?? icon('wallet')}</span>
    <div class="grow">
      <strong>${name ?? 'No name'}</strong> ${chains && badge(`Only on ${chains.join(', ')}`)} ${!inForce && badge('Not sealed', 'warn')}
      <small class="mono literal">${address}</small>
    </div>
    ${forOwner(button({ label: `Remove ${name ?? address}`, icon: 'trash', look: 'ghost small square', run: drop }))}
  </li>`
}

export const recipientsTab = view<[Sealed, Policy]>(() => {
  let wanted = ''
  return (sealed, { lists }) => {
    const all = lists[TRUSTED] ?? []
    const found = all.filter(({ name = '', address }) => `${name} ${address}`.toLowerCase().includes(wanted))
    const text =
      'Agents can pay those that you add here without asking, within your limits. You are asked about anyone else.'
    return card(
      'Trusted recipients',
      html`
        ${
          (all.length >= SEARCH_FROM || wanted !== '') &&
          html`<label class="search">${icon('search')}
          <input type="search" aria-label="Search recipients" placeholder="Search" @input=${(event: Event) => (wanted = typedIn(event).trim().toLowerCase())} />
        </label>`
        }
        ${all.length === 0 && empty('check', 'Nobody is trusted yet', text)}
        <ul class="rows">${found.slice(0, SHOWN).map((contact) => contactRow(sealed, contact))}</ul>
        ${found.length > SHOWN && html`<p class="muted">Search to find the other ${count(found.length - SHOWN, 'recipient')}.</p>`}`,
      forOwner(html`${button({ label: 'Import', look: 'small', run: () => openImport(sealed) })}
        ${button({ label: 'Add a recipient', icon: 'plus', look: 'small', run: () => openAdd(sealed) })}`),
    )
  }
})
