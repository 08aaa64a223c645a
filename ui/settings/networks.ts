// The state of each network, and the three that are off until the owner turns them on.
import * as v from 'valibot'
import type { ErrorBody } from '../../shared/errors.ts'
import { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { networksApi, OptionalNetwork } from '../../shared/messages/networks-api.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { AFTER_TURNING_OFF, LIGHTNING_TERMS } from '../../shared/wording/networks.ts'
import { callerOf } from '../calls.ts'
import { toast } from '../dialog.ts'
import { withButtons } from '../errors.ts'
import { askFirst, field, secretField, selectField } from '../form.ts'
import { capital, networkName } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { mark } from '../mark.ts'
import { badge, button, card, show, tile, toastFailure, unknown } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'

const call = callerOf(networksApi)

function announce(name: OptionalNetwork, { problem }: { problem?: ErrorBody }): void {
  const on = `${networkName(name)} is on`
  if (problem) toastFailure({ ...problem, message: `${on}, but cannot be used yet. ${problem.message}` })
  else toast(`${on}.`)
}

function bitcoinNetworkField(chains: Chain[]): unknown {
  const usual = chains.findLast(({ network }) => network)?.network ?? (mark() ? 'testnet' : 'mainnet')
  const options = BitcoinNetwork.options.map((name) => [name, capital(name)] as const)
  return selectField('Bitcoin network', 'network', options, { value: usual })
}

const nodeOf = (chains: Chain[], name: OptionalNetwork) =>
  chains.find(({ family }) => family === name)?.rpc[0]

const openSolana = (chains: Chain[]) =>
  askFirst('Connect to Solana', {
    submit: 'Connect',
    fields: html`<p class="muted">Your limits in USDT and USDC then count on Solana too. SOL needs a limit of its own. A rule that names <code>evm-transfer</code> needs <code>sol-transfer</code> too.</p>
      ${field('Node', 'url', { optional: true, value: nodeOf(chains, 'solana'), placeholder: 'https://…', hint: 'Leave it empty for the public node, which has tight rate limits.' })}`,
    run: async ({ url }) => announce('solana', await call('ui/solana', { url: url?.trim() || undefined })),
  })

const openLightning = (chains: Chain[]) =>
  askFirst('Connect a Lightning wallet', {
    submit: 'Connect',
    fields: html`<p class="muted">${LIGHTNING_TERMS}</p>
      ${secretField('Connection string', 'connection', 'From Nostr Wallet Connect in that wallet. Purser stores it encrypted.')}
      ${bitcoinNetworkField(chains)}`,
    run: async ({ connection = '', network }) =>
      announce(
        'lightning',
        await call('ui/lightning', { connection, network: v.parse(BitcoinNetwork, network) }),
      ),
  })

const openRgb = (chains: Chain[]) =>
  askFirst('Connect an RGB node', {
    submit: 'Connect',
    fields: html`<p class="muted">Agents can spend an asset once you have named it and given it a daily limit.</p>
      ${field('Node', 'url', { placeholder: 'http://127.0.0.1:3001', value: nodeOf(chains, 'rgb') })}
      ${secretField('Token', 'token', 'Purser stores it encrypted. Leave it empty if the node asks for none.', { optional: true })}
      ${bitcoinNetworkField(chains)}`,
    async run({ url = '', token = '', network }) {
      const node = { url: url.trim(), token: token.trim(), network: v.parse(BitcoinNetwork, network) }
      announce('rgb', await call('ui/rgb', node))
    },
  })

async function openNaming(): Promise<void> {
  const { assets } = await call('ui/rgbAssets', {})
  if (assets.length === 0) return toast('The node has no asset yet.', 'bad')
  const options = assets.map(
    ({ assetId, ticker = '', balance }) => [assetId, `${assetId} (${balance} ${ticker})`] as const,
  )
  askFirst('Name an RGB asset', {
    submit: 'Name it',
    fields: html`<p class="muted">Anyone can issue a token under any ticker, so check the id.</p>
      ${selectField('Asset', 'assetId', options)} ${field('Name', 'name', { placeholder: 'POINTS', hint: 'Limits and agents know it by this.' })}`,
    async run({ name = '', assetId = '' }) {
      await call('ui/nameRgbAsset', { name: name.trim(), assetId })
      toast('It is named. Agents can spend it once it has a daily limit.')
    },
  })
}

const openTurnOff = (name: OptionalNetwork) =>
  askFirst(`Turn ${networkName(name)} off`, {
    submit: 'Turn it off',
    cancelLabel: 'Keep it on',
    danger: true,
    fields: html`<p>${AFTER_TURNING_OFF[name]}</p>`,
    run: () => call('ui/networkOff', { name }),
  })

const OPTIONAL: Record<OptionalNetwork, { about: string; open(chains: Chain[]): void }> = {
  solana: { about: 'USDC, USDT and SOL, from the same recovery phrase.', open: openSolana },
  lightning: { about: 'Small sums of bitcoin, through a wallet that you run.', open: openLightning },
  rgb: { about: 'Tokens on Bitcoin, through a node that you run.', open: openRgb },
}

const small = (label: string, run: () => unknown) => button({ label, look: 'small', run })

function switches(name: OptionalNetwork, isOn: boolean, chains: Chain[]): unknown {
  const open = () => OPTIONAL[name].open(chains)
  if (!isOn) return small('Turn on', open)
  return html`${name === 'rgb' && small('Name an asset', openNaming)}
    ${small('Reconnect', open)} ${small('Turn off', () => openTurnOff(name))}`
}

function row(name: string, chains: Chain[]): unknown {
  const chain = chains.find((each) => each.name === name)
  // An EVM chain of the owner's may have one of these names.
  const optional = v.is(OptionalNetwork, name) && chain?.family !== 'evm' ? name : undefined
  const state = live.status?.locked ? undefined : live.status?.chains.find((each) => each.name === name)
  const about = chain ? withButtons(state?.problem ?? '') : optional && OPTIONAL[optional].about
  const reach = state?.connected ? badge('Connected', 'good') : badge('Unreachable', 'bad')
  return html`<li class="wrap" aria-label=${networkName(name)}>
    ${tile('globe')}<div class="grow"><strong>${networkName(name)}</strong><small>${about}</small></div>
    ${optional && !live.paired && switches(optional, chain !== undefined, chains)}
    ${chain && state ? reach : badge(chain ? 'On' : 'Off')}
  </li>`
}

export const networksCard = view((scope) => {
  const read = scope.load(readSealed, /^policy\./)
  const rows = (chains: Chain[] = []) => {
    const names = new Set([...chains.map(({ name }) => name), ...OptionalNetwork.options])
    return html`<ul class="rows">${[...names].map((name) => row(name, chains))}</ul>`
  }
  return () =>
    card(
      'Networks',
      live.status ? show(read, ({ sealed }) => rows(sealed?.settings.chains)) : unknown('Unknown'),
    )
})
