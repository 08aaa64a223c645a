import type { Draft, Sealed } from '../../shared/config/sealed.ts'
import { hasCode, messageOf } from '../../shared/errors.ts'
import type { ChangedDecision } from '../../shared/messages/wallet-api.ts'
import { type Change, describeChanges } from '../../shared/policy/diff.ts'
import { warningsOf } from '../../shared/policy/warnings.ts'
import { unjudgedNote } from '../../shared/wording/policy.ts'
import { app } from '../calls.ts'
import { section } from '../decision.ts'
import { openDialog, toast } from '../dialog.ts'
import { form } from '../form.ts'
import { capital, count } from '../format.ts'
import { html } from '../html.ts'
import { badge, notice, show, type Tone, time } from '../parts.ts'
import { view } from '../view.ts'
import { addedAgents, endDraft } from './draft.ts'

const EFFECTS: Record<Change['effect'], Tone> = {
  looser: 'bad',
  tighter: 'good',
  changed: 'warn',
  'no effect': 'warn',
}

export const changeList = (changes: Change[]) => html`
  <ul class="rows change-list">
    ${changes.map(({ text, effect }) => html`<li>${badge(capital(effect), EFFECTS[effect])}<span class="grow">${text}</span></li>`)}
  </ul>`

const decisionRow = ({ at, summary, was, now, violations }: ChangedDecision) => html`
  <li>
    <div class="grow">${summary}<small>${time(at)}${violations[0] && ` · ${violations[0].message}`}</small></div>
    ${badge(`${capital(was)} → ${now}`, now === 'allow' ? 'bad' : 'info')}
  </li>`

const review = view<[base: Sealed, draft: Draft, close: () => void]>((scope, base, draft, close) => {
  const changes = describeChanges(base, draft)
  const warnings = warningsOf(draft, addedAgents.names)
  const replayed = scope.load(() => app('ui/replay', { policy: draft.policy }))
  // The wallet knows whom the owner has paid, so only it can tell that a new contact resembles one of them.
  let lookalike: string | undefined
  const past = () =>
    show(replayed, ({ changed, total, unjudged }) => [
      total === 0
        ? html`<p>It would have changed no past decision.</p>`
        : html`<p>It would have changed ${count(total, 'past decision')}.</p>
            <ul class="rows scrolls" tabindex="0" aria-label="Past decisions">${changed.map(decisionRow)}</ul>`,
      unjudged > 0 ? notice('warn', unjudgedNote(unjudged)) : '',
    ])
  return () =>
    form({
      submit: `Seal as version ${base.version + 1}`,
      cancel: close,
      cancelLabel: 'Keep editing',
      fields: html`${warnings.map((warning) => notice('bad', warning))}
        ${section(`What changes from version ${base.version}`, changeList(changes))}
        ${section('Had it been in force', past())}
        ${
          lookalike &&
          html`${notice('bad', lookalike)}
          <label class="check"><input type="checkbox" required />I have checked this address with its owner</label>`
        }
        <small>Sealing refills no budget.</small>`,
      async run() {
        const sealed = await app('ui/seal', {
          draft,
          base,
          acceptsLookalikes: lookalike !== undefined,
        }).catch((error) => {
          if (!hasCode(error, 'lookalike_recipient')) throw error
          lookalike = messageOf(error)
        })
        if (!sealed) return
        const { version, keptAs } = sealed
        endDraft(base, draft.text)
        toast(
          `Version ${version} is in force.${keptAs ? ` The unsealed edits in policy.yaml are kept in ${keptAs}.` : ''}`,
        )
        close()
      },
    })
})

/** What is signed is this draft, on top of this version. */
export function openReview(base: Sealed, draft: Draft): void {
  openDialog('Review the policy', (close) => review(base, draft, close), { wide: true })
}
