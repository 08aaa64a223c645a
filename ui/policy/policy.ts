import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import type { Sealed } from '../../shared/config/sealed.ts'
import { outdatedTemplateOf, withCurrentRules } from '../../shared/policy/upgrade.ts'
import { app, wallet } from '../calls.ts'
import { count, moment } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { button, empty, forOwner, notice, problem, segments, show } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'
import { addedAgents, discard, edit, lastRemoval, sameSettings, workingOn } from './draft.ts'
import { historyTab } from './history.ts'
import { limitsTab, rulesTab } from './limits.ts'
import { recipientsTab } from './recipients.ts'
import { openReview } from './review.ts'
import { sourceTab } from './source.ts'

const DISK_POLL_MS = 3000

const FORMS = { Limits: limitsTab, Recipients: recipientsTab, Rules: rulesTab }
const TABS = ['Limits', 'Recipients', 'Rules', 'YAML', 'History'] as const
type Tab = (typeof TABS)[number]

function tabBody(tab: Tab, sealed: Sealed): unknown {
  const { policy } = workingOn(sealed)
  if (tab === 'History') return historyTab(sealed)
  return tab === 'YAML' || !policy ? sourceTab(sealed) : FORMS[tab](sealed, policy)
}

const hashes = new WeakMap<Sealed, string>()

async function sealedTextHash(): Promise<string | undefined> {
  const { sealed } = await readSealed()
  if (sealed && !hashes.has(sealed)) {
    const hash = await crypto.subtle.digest('SHA-256', utf8ToBytes(sealed.text))
    hashes.set(sealed, bytesToHex(new Uint8Array(hash)))
  }
  return sealed && hashes.get(sealed)
}

/** Offers what the files hold, where that is not what was sealed. */
const onDisk = view<[Sealed]>((scope) => {
  const drafts = scope.load(
    async () => app('ui/drafts', { known: await sealedTextHash() }),
    /^(policy|config)\./,
  )
  scope.every(DISK_POLL_MS, drafts.reload)
  return (sealed) => {
    const { text = sealed.text, settings = sealed.settings, problem: fault } = drafts.value ?? {}
    const files = [
      text !== sealed.text && 'policy.yaml',
      !sameSettings(settings, sealed.settings) && 'config.json',
    ]
    if (!files.some(Boolean)) return problem(fault)
    return notice(
      'warn',
      html`<strong>There are unsealed edits in ${files.filter(Boolean).join(' and ')}.</strong> They have no effect, and an agent may have made them.`,
      button({ label: 'Load as draft', look: 'small', run: () => edit(sealed, text, settings) }),
    )
  }
})

function draftBar(sealed: Sealed): unknown {
  const { text, policy, settings, problems, from, edited } = workingOn(sealed)
  const removal = lastRemoval(sealed)
  if (!edited && !removal) return undefined
  const stale =
    from !== sealed.version &&
    `You began from version ${from}, so sealing undoes later changes to the policy.`
  const state = policy
    ? 'Your draft is not in force yet.'
    : `Your draft has ${count(problems.length, 'error')}.`
  const review = () => policy && openReview(sealed, { text, policy, settings })
  return html`<div class="draft-bar row">
    <i class="dot ${policy ? 'warn' : 'bad'}"></i>
    <p class="grow">${edited && html`<strong>${state}</strong>`} ${stale} ${removal?.done}</p>
    ${removal && button({ label: 'Undo', run: removal.undo })}
    ${edited && button({ label: 'Discard', run: () => discard(sealed) })}
    ${edited && button({ label: 'Review and seal', look: 'primary', disabled: !policy, run: review })}
  </div>`
}

async function readSealedAndAgents(): Promise<{ sealed?: Sealed }> {
  // The dashboard may not list agents, and edits nothing.
  const [read, added] = await Promise.all([readSealed(), live.dashboard ? undefined : wallet('agents', {})])
  addedAgents.names = added?.agents.map(({ name }) => name)
  return read
}

function newRules(sealed: Sealed): unknown {
  const template = outdatedTemplateOf(sealed.policy)
  if (!template) return undefined
  return notice(
    'warn',
    html`<strong>There are new rules for other servers.</strong> They ask who chose a call's target, and also hold secrets and links from content.`,
    button({
      label: 'Load the new rules',
      look: 'small',
      run: () => edit(sealed, withCurrentRules(sealed.text, template)),
    }),
  )
}

export default view((scope) => {
  const read = scope.load(readSealedAndAgents, /^(policy|agent)\./)
  let tab: Tab = 'Limits'

  function editor(sealed: Sealed): unknown {
    const { edited, policy } = workingOn(sealed)
    // The forms need a policy that parses.
    if (!policy && tab in FORMS) tab = 'YAML'
    return html`
      <div class="row wrap">
        ${segments('Part of the policy', TABS, tab, (next) => (tab = next))}
        <span class="grow"></span><small>Version ${sealed.version}, sealed ${moment(sealed.sealedAt)}</small>
      </div>
      ${!edited && forOwner(html`${onDisk(sealed)}${newRules(sealed)}`)} ${tabBody(tab, sealed)} ${draftBar(sealed)}`
  }

  const none = html`<div class="card">${empty('shield', 'No policy yet', 'Setting Purser up seals the first one.')}</div>`
  return () => (live.setUp ? show(read, ({ sealed }) => (sealed ? editor(sealed) : none)) : none)
})
