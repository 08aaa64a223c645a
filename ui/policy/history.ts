import type { Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import { describeChanges } from '../../shared/policy/diff.ts'
import { checkPolicy } from '../../shared/policy/parse.ts'
import { wallet } from '../calls.ts'
import { section } from '../decision.ts'
import { openDialog } from '../dialog.ts'
import { moment } from '../format.ts'
import { html } from '../html.ts'
import { badge, button, card, code, forOwner, show, tile } from '../parts.ts'
import { view } from '../view.ts'
import { edit, workingOn } from './draft.ts'
import { changeList, openReview } from './review.ts'

const PAGE = 50

const versionOf = async (version: number): Promise<Sealed | undefined> =>
  version > 0 ? (await wallet('sealed', { version })).sealed : undefined

/** The old text under today's networks, as a new version. A draft that is under way is left as it is. */
function goBack(inForce: Sealed, { text }: Sealed): void {
  const { settings } = inForce
  const { policy, problems } = checkPolicy(text, settings.chains)
  if (!workingOn(inForce).edited) edit(inForce, text, settings)
  if (!policy) {
    const message = `That version does not fit today's settings. ${problems[0]?.message}`
    throw new PurserError('invalid_policy', message, 'Correct its text under YAML.')
  }
  openReview(inForce, { text, policy, settings })
}

async function openVersion(inForce: Sealed, version: number): Promise<void> {
  const [old, earlier] = await Promise.all([versionOf(version), versionOf(version - 1)])
  if (!old) return
  const changes =
    earlier &&
    section(`What changed from version ${earlier.version}`, changeList(describeChanges(earlier, old)))
  const restore = (close: () => void) =>
    button({
      label: 'Go back to this version',
      look: 'primary',
      run() {
        close()
        goBack(inForce, old)
      },
    })
  openDialog(
    `Version ${version}`,
    (close) => html`<div class="stack">
      ${changes} ${section(`As sealed ${moment(old.sealedAt)}`, code(old.text))}
      ${old.text !== inForce.text && forOwner(html`<div class="actions">${restore(close)}</div>`)}
    </div>`,
    { wide: true },
  )
}

export const historyTab = view<[Sealed]>((scope) => {
  let limit = PAGE
  const history = scope.load(() => wallet('policyHistory', { limit }), /^policy\./)
  function more(): void {
    limit = Math.min(1000, limit * 2)
    history.reload()
  }
  return (sealed) =>
    card(
      'Versions',
      show(
        history,
        ({ versions }) => html`
        <ul class="rows">
          ${versions.map(
            ({ version, sealedAt }) => html`<li>
            ${tile('shield', version === sealed.version ? 'good' : 'plain')}
            <div class="grow">
              <strong>Version ${version}</strong> ${version === sealed.version && badge('In force', 'good')}
              <small>Sealed ${moment(sealedAt)}</small>
            </div>
            ${button({ label: `View version ${version}`, look: 'small', run: () => openVersion(sealed, version) })}
          </li>`,
          )}
        </ul>
        ${versions.length === limit && html`<div class="actions pager"><button class="small" @click=${more}>Older</button></div>`}`,
      ),
    )
})
