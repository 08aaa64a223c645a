import { routeUrl, symbolsOf } from '../../shared/config/x402.ts'
import { PurserError } from '../../shared/errors.ts'
import { receivingApi } from '../../shared/messages/receiving-api.ts'
import type { X402Status } from '../../shared/x402/isolate-api.ts'
import { callerOf } from '../calls.ts'
import { toast } from '../dialog.ts'
import { askFirst, field, selectField } from '../form.ts'
import { exact } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { button, card, copyButton, empty, forOwner, notice, tile } from '../parts.ts'
import { readSealed } from '../sealed.ts'

type Route = X402Status['selling'][number]

const owner = callerOf(receivingApi)

async function openListing(selling: Route[]): Promise<void> {
  const chains = (await readSealed()).sealed?.settings.chains ?? []
  const currencies = chains
    .filter(({ family }) => family === 'evm')
    .flatMap(({ name, tokens }) => tokens.map(({ symbol }) => `${symbol} on ${name}`))
  askFirst('List a route', {
    submit: 'Put it on sale',
    fields: html`<div class="pair">
        ${field('Name', 'name', { placeholder: 'weather', hint: 'Buyers call /x402/NAME.' })}
        ${field('Price of a call', 'price', { decimal: true })}
      </div>
      ${field('Upstream URL', 'upstream', { placeholder: 'http://127.0.0.1:8080/weather', hint: 'Paid requests go here. Buyers never see it.' })}
      ${selectField('Paid in', 'currency', [['', 'The usual tokens and networks'], ...currencies])}
      ${field('Description', 'description', { optional: true })}
      ${notice('plain', 'This seals a new version of the settings. Anyone who pays can then reach the upstream.')}`,
    async run({ name: typed = '', currency = '', price = '', upstream = '', description }) {
      const name = typed.trim()
      if (selling.some((route) => route.name === name))
        throw new PurserError(
          'name_taken',
          `A route named ${name} is on sale already.`,
          'Choose another name.',
        )
      const [symbol, chain] = currency.split(' on ')
      const settings = {
        price,
        upstream: upstream.trim(),
        description,
        ...(chain && { symbol, chains: [chain] }),
      }
      await owner('ui/route', { name, settings })
      toast(`${name} is for sale.`)
    },
  })
}

const askToUnlist = (name: string): void =>
  askFirst('Stop selling?', {
    submit: 'Take it off sale',
    danger: true,
    cancelLabel: 'Keep selling',
    fields: html`<p>Buyers will no longer find <strong>${name}</strong>, and its settings are removed.</p>`,
    run: () => owner('ui/route', { name }),
  })

function routeRow(route: Route): unknown {
  const { name, price, chains, methods, description } = route
  const url = routeUrl(live.status ?? {}, name)
  return html`<li class="wrap">
    ${tile('server')}
    <div class="grow">
      <strong class="mono">${url}</strong>
      <small>${[description, methods.join(', '), chains.join(', ')].filter(Boolean).join(' · ')}</small>
    </div>
    <span class="end">${exact(price)} ${symbolsOf(route)} a call</span>
    ${copyButton(url, 'Copy URL')} ${forOwner(button({ label: 'Stop selling', run: () => askToUnlist(name) }))}
  </li>`
}

export const routesCard = (selling: Route[]) =>
  card(
    'For sale',
    selling.length > 0
      ? html`<ul class="rows">${selling.map(routeRow)}</ul>`
      : empty(
          'market',
          'Nothing is for sale',
          'A route charges for each call, and passes it on to a server of yours.',
        ),
    forOwner(
      button({ label: 'List a route', icon: 'plus', look: 'primary small', run: () => openListing(selling) }),
    ),
  )
