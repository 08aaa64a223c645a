import { AlertSettings, alertsApi } from '../../shared/config/alerts.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import type { Check } from '../../shared/messages/doctor.ts'
import { parse } from '../../shared/schema.ts'
import { app, callerOf } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { withButtons } from '../errors.ts'
import { field, form } from '../form.ts'
import { html } from '../html.ts'
import { badge, button, card, show, type Tone, tile } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'

const STATUSES: Record<Check['status'], [label: string, tone: Tone]> = {
  ok: ['Fine', 'good'],
  warn: ['Warning', 'warn'],
  fail: ['Fault', 'bad'],
}

const worstFirst = (checks: Check[]): Check[] =>
  ['fail', 'warn', 'ok'].flatMap((status) => checks.filter((check) => check.status === status))

const checkRow = ({ name, status, message, hint }: Check) => html`
  <li><div class="grow"><strong>${name}</strong><small>${withButtons(message)} ${hint && withButtons(hint)}</small></div>${badge(...STATUSES[status])}</li>`

const findings = view((scope) => {
  const read = scope.load(() => app('ui/doctor', {}))
  return () => show(read, ({ checks }) => html`<ul class="rows">${worstFirst(checks).map(checkRow)}</ul>`)
})

function openWebhook(base: Sealed): void {
  const { text, policy, settings } = base
  const present = settings.alerts?.webhook
  openDialog('Alerts', (close) =>
    form({
      submit: `Seal as version ${base.version + 1}`,
      cancel: close,
      fields: html`<p class="muted">Purser posts there when an approval waits, the wallet is locked or frozen, or gas is low. The address is sealed with the policy, so an agent cannot change it.</p>
        ${field('Webhook URL', 'url', { optional: true, value: present?.url, hint: 'Leave it empty for no alerts.' })}
        ${field('Bearer token', 'token', { optional: true, value: present?.token, hint: 'Only if the webhook wants one.' })}`,
      async run({ url, token }) {
        const webhook = url?.trim() ? { url, token: token?.trim() || undefined } : undefined
        const alerts = parse(AlertSettings, { ...settings.alerts, webhook }, 'usage', 'Correct it.')
        await app('ui/seal', { base, draft: { text, policy, settings: { ...settings, alerts } } })
        close()
      },
    }),
  )
}

async function sendTest(): Promise<void> {
  const { problem } = await callerOf(alertsApi)('alerts/test', {})
  if (problem) throw new PurserError('webhook_failed', 'The webhook failed.', problem)
  toast('The webhook took a test message.')
}

function alertsRow(sealed: Sealed): unknown {
  const webhook = sealed.settings.alerts?.webhook
  return html`<li>
    ${tile('alert')}
    <div class="grow">
      <strong>Alerts</strong>
      <small>${webhook ? `They go to ${new URL(webhook.url).host}.` : 'Be told when the wallet needs you.'}</small>
    </div>
    ${webhook && button({ label: 'Send a test', look: 'small', run: sendTest })}
    ${button({ label: webhook ? 'Edit' : 'Add a webhook', look: 'small', run: () => openWebhook(sealed) })}
  </li>`
}

export const healthCard = view((scope) => {
  const read = scope.load(readSealed, /^policy\./)
  const check = (): void => void openDialog('Check-up', () => findings(), { wide: true })
  return () =>
    card(
      'Health',
      html`<ul class="rows">
        <li>
          ${tile('activity')}
          <div class="grow"><strong>Check-up</strong><small>Finds what would keep the wallet from paying.</small></div>
          ${button({ label: 'Check now', look: 'small', run: check })}
        </li>
        ${read.value?.sealed && alertsRow(read.value.sealed)}
      </ul>`,
    )
})
