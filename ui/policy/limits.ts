import type { Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import { assetsOf } from '../../shared/money/assets.ts'
import { ACTION_NOUNS } from '../../shared/policy/caps.ts'
import {
  LIMITED_ACTIONS,
  type Limit,
  opensSpending,
  type Policy,
  takesAction,
  USD,
} from '../../shared/policy/document.ts'
import { removeLimit, setLimit } from '../../shared/policy/edit.ts'
import { describeLimit, describeRule } from '../../shared/wording/policy.ts'
import { openDialog } from '../dialog.ts'
import { field, form, selectField, type Values } from '../form.ts'
import { capital, networkName } from '../format.ts'
import { html } from '../html.ts'
import { badge, button, card, empty, forOwner, type Tone } from '../parts.ts'
import { view } from '../view.ts'
import { check, edit, remove, workingOn } from './draft.ts'

const KINDS: Record<Limit['type'], [label: string, meaning: string]> = {
  max_per_day: ['Daily limit', 'In any 24 hours. An asset needs this or a monthly limit to be spent.'],
  max_per_month: ['Monthly limit', 'In a calendar month, in UTC.'],
  max_per_tx: ['Limit per transaction', 'Anything larger is refused.'],
  max_per_recipient_per_day: ['Daily limit per recipient', 'To one address in any 24 hours.'],
  max_per_session: ['Session limit', 'Since you last unlocked the wallet.'],
  ask_above: ['Approval threshold', 'Anything larger waits for you.'],
  max_unvouched_per_day: [
    'Allowance for strangers',
    'For x402 sellers and marketplace peers. Above it, you are asked.',
  ],
  max_fee_per_day: ['Daily fee limit', 'Network fees count only against this.'],
  shared_budget: ['Shared budget', 'The limits on any of these assets count them all, one for one.'],
  max_slippage: ['Slippage limit', 'How far below its quote a swap may end.'],
  duplicate_window: ['Duplicate window', 'A repeat within this time is not paid twice.'],
  ask_expiry: [
    'Time to answer',
    'A request that waits longer for you is refused. 72 hours outlast a weekend.',
  ],
  cooldown_seconds: ['Pause between payments', 'A payment that comes sooner is refused.'],
  require_confidence: ['Least confidence', 'As the agent states it, from 0 to 1.'],
  time_window: ['Time for spending', 'Outside these hours agents can spend nothing.'],
  require_reputation: ['Least reputation', 'Of 100. Deals with peers below it wait for you.'],
}

const ACTIONS = [
  ['', 'All spending'] as const,
  ...LIMITED_ACTIONS.map((action) => [action, `Only ${ACTION_NOUNS[action]}`] as const),
]
const APART = 'It opens no payment, and takes the place of the general limits for this kind of action.'

const TONES: Record<string, Tone> = { allow: 'good', ask: 'warn', block: 'bad' }

function fieldsOf(type: string, now: Values, sealed: Sealed): unknown {
  const { chains } = workingOn(sealed).settings
  const number = (label: string, name: string) => field(label, name, { value: now[name], decimal: true })
  const agent = field('Agent', 'agent', { value: now.agent, placeholder: 'All agents', optional: true })
  const symbols = new Set([...chains.flatMap(assetsOf).map(({ symbol }) => symbol), USD, now.symbol ?? USD])
  const networks = new Set([...chains.map(({ name }) => name), ...(now.chain ? [now.chain] : [])])
  switch (type) {
    case 'max_slippage':
      return number('Percent', 'percent')
    case 'shared_budget':
      return field('Assets', 'symbols', { value: now.symbols, placeholder: 'USDT, USDC' })
    case 'duplicate_window':
      return number('Seconds', 'seconds')
    case 'ask_expiry':
      return number('Hours', 'hours')
    case 'cooldown_seconds':
      return html`<div class="pair">${number('Seconds', 'seconds')}${agent}</div>`
    case 'require_confidence':
      return html`<div class="pair">${number('At least', 'min')}${agent}</div>`
    case 'require_reputation':
      return html`<div class="pair">
          ${selectField('Tier', 'tier', [['', 'By score'], 'caution', 'reliable', 'premium'], { value: now.tier })}
          ${field('Score', 'min', { value: now.min, decimal: true, optional: true })}
        </div>
        <div class="pair">
          ${selectField(
            'Peers with no history',
            'allow_new',
            [
              ['', 'Ask me'],
              ['true', 'Allow'],
            ],
            { value: now.allow_new },
          )}${agent}
        </div>`
    case 'time_window':
      return html`<div class="pair">${number('From hour', 'start_hour')}${number('Until hour', 'end_hour')}</div>
        <div class="pair">
          ${field('Time zone', 'timezone', { value: now.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone })}${agent}
        </div>`
    default:
      return html`<div class="pair">${number('Amount', 'amount')}${selectField('Asset', 'symbol', [...symbols], { value: now.symbol })}</div>
        <div class="pair">
          ${selectField('Network', 'chain', [['', 'All networks'], ...[...networks].map((name) => [name, networkName(name)] as const)], { value: now.chain })}${agent}
        </div>
        ${takesAction(type) && selectField('Applies to', 'action', ACTIONS, { value: now.action })}`
  }
}

/** Takes a form's edit only if the policy is still sound with it. */
export function editChecked(sealed: Sealed, text: string): void {
  const [fault] = check(sealed, text).problems
  if (fault) throw new PurserError('invalid_policy', fault.message, 'Nothing was changed.')
  edit(sealed, text)
}

const limitForm = view<[sealed: Sealed, close: () => void, at?: number]>((_scope, sealed, close, at) => {
  const limit = at === undefined ? undefined : workingOn(sealed).policy?.limits[at]
  const now = Object.fromEntries(Object.entries(limit ?? {}).map(([key, value]) => [key, String(value)]))
  const kinds = Object.entries(KINDS)
  let type = now.type ?? 'max_per_day'
  return () =>
    form({
      submit: 'Save to draft',
      cancel: close,
      fields: html`
        ${
          !limit &&
          selectField(
            'Kind',
            'type',
            kinds.map(([key, [label]]) => [key, label]),
            { value: type, onChange: (next) => (type = next) },
          )
        }
        <p class="muted">${kinds.find(([key]) => key === type)?.[1][1]}</p>
        ${fieldsOf(type, now, sealed)}`,
      run(values) {
        const given = Object.entries({ type, ...values }).filter(([, value]) => value.trim() !== '')
        editChecked(sealed, setLimit(workingOn(sealed).text, Object.fromEntries(given), at))
        close()
      },
    })
})

function limitRow(sealed: Sealed, limit: Limit, at: number): unknown {
  const { name, value } = describeLimit(limit)
  const [label, meaning] = KINDS[limit.type]
  const inForce = sealed.policy.limits.some((each) => JSON.stringify(each) === JSON.stringify(limit))
  const open = () => void openDialog(label, (close) => limitForm(sealed, close, at))
  const drop = () =>
    remove(sealed, removeLimit(workingOn(sealed).text, at), `Removed the ${name} of ${value}.`)
  return html`<li>
    <div class="grow"><strong>${capital(name)}</strong> ${!inForce && badge('Not sealed', 'warn')}<small>${opensSpending(limit) && limit.action ? APART : meaning}</small></div>
    <span class="end figure">${value}</span>
    ${forOwner(html`<div class="tools">
      ${button({ label: `Edit ${name} of ${value}`, icon: 'edit', look: 'ghost small square', run: open })}
      ${button({ label: `Remove ${name} of ${value}`, icon: 'trash', look: 'ghost small square', run: drop })}
    </div>`)}
  </li>`
}

export function limitsTab(sealed: Sealed, { limits }: Policy): unknown {
  const add = () => void openDialog('Add a limit', (close) => limitForm(sealed, close))
  return card(
    'Limits',
    limits.length > 0
      ? html`<ul class="rows">${limits.map((limit, at) => limitRow(sealed, limit, at))}</ul>`
      : empty('shield', 'No limits', 'Agents can spend only the assets that have a daily or monthly limit.'),
    forOwner(button({ label: 'Add a limit', icon: 'plus', look: 'small', run: add })),
  )
}

export function rulesTab(_sealed: Sealed, { rules }: Policy): unknown {
  const rows = rules.map(
    ({ description, reason: _reason, ...rule }) => html`<li>
      <div class="grow">
        <strong>${description ?? rule.id}</strong> <code class="rule">${rule.id}</code>
        <small>${capital(describeRule(rule))}.</small>
      </div>
      ${badge(capital(rule.action), TONES[rule.action])}
    </li>`,
  )
  return card(
    'Rules',
    rules.length > 0
      ? html`<ul class="rows">${rows}</ul>`
      : empty('shield', 'No rules', 'Rules judge where the values of a payment or a tool call came from.'),
    forOwner(html`<small>Edit them under YAML</small>`),
  )
}
