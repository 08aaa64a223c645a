import { PurserError } from '../../shared/errors.ts'
import { defaultBundler, feeTokensOf } from '../../shared/families/evm/gasless.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { OWNER } from '../../shared/money/proposal.ts'
import { describeGasless, GASLESS_TERMS } from '../../shared/wording/gasless.ts'
import { act, app, wallet } from '../calls.ts'
import { refuseBlocked, warningFields, wordOn } from '../consent.ts'
import { effects } from '../decision.ts'
import { toast } from '../dialog.ts'
import { askFirst, field } from '../form.ts'
import { capital } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { button, card, show, tile } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'

const openTurnOn = ({ name, chainId }: Chain) =>
  askFirst(`Pay fees in a stablecoin on ${capital(name)}`, {
    submit: 'Turn it on',
    fields: html`${GASLESS_TERMS.map((term) => html`<p class="muted">${term}</p>`)}
      ${field('Bundler and paymaster', 'url', {
        value: defaultBundler(chainId),
        hint: "Candide's public one needs no key. A URL of your own at Candide or Pimlico works too.",
      })}`,
    run: ({ url = '' }) => app('ui/gasless', { chain: name, to: url }),
  })

async function openUndo({ name: chain }: Chain): Promise<void> {
  const request = { type: 'undelegate', chain } as const
  const simulation = await wallet('simulate', { agent: OWNER, request })
  const { violations, action } = simulation
  refuseBlocked(simulation)
  if (!action) return
  askFirst(action.summary, {
    submit: 'Undo it',
    fields: html`<p>The address becomes a plain account again, and fees are paid only in the gas coin.</p>${effects(action)} ${warningFields(violations)}`,
    async run() {
      await app('ui/gasless', { chain, to: false })
      const { proposal } = await act({ type: 'spend', request, ...wordOn(simulation) })
      const [refusal] = proposal?.violations ?? []
      if (refusal) throw new PurserError(refusal.rule, refusal.message, 'The delegation stays.')
      toast('It is sent. Activity shows when it is confirmed.')
    },
  })
}

function chainRow(chain: Chain, delegated?: boolean): unknown {
  const turn = chain.gasless
    ? { label: 'Turn off', run: () => app('ui/gasless', { chain: chain.name, to: false }) }
    : { label: 'Turn on', run: () => openTurnOn(chain) }
  return html`<li aria-label=${capital(chain.name)}>
    ${tile('globe')}
    <div class="grow"><strong>${capital(chain.name)}</strong><small>${describeGasless(chain, delegated)}</small></div>
    ${delegated && button({ label: 'Undo delegation', look: 'small', run: () => openUndo(chain) })}
    ${button({ ...turn, look: 'small' })}
  </li>`
}

export const gaslessCard = view((scope) => {
  const read = scope.load(readSealed, /^policy\./)
  // A locked wallet asks no node.
  const onChains = scope.load(
    async () => (live.status?.locked ? [] : (await wallet('delegations', {})).chains),
    /^(wallet\.|proposal\.(confirmed|failed))/,
  )
  const delegatedOn = ({ name }: Chain) => onChains.value?.find(({ chain }) => chain === name)?.delegated
  return () =>
    card(
      'Fees in a stablecoin',
      show(read, ({ sealed }) => {
        const chains = sealed?.settings.chains.filter((chain) => feeTokensOf(chain).length > 0) ?? []
        if (chains.length === 0)
          return html`<p class="muted">No network in use has a stablecoin to pay fees in.</p>`
        return html`<ul class="rows">${chains.map((chain) => chainRow(chain, delegatedOn(chain)))}</ul>`
      }),
    )
})
