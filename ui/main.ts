import { overlays } from './dialog.ts'
import { field, form } from './form.ts'
import { frame, plainPage } from './frame.ts'
import { html } from './html.ts'
import { access } from './http.ts'
import { lazy } from './lazy.ts'
import { follow, live } from './live.ts'
import { problem, skeleton } from './parts.ts'
import { mount, redraw } from './redraw.ts'
import { keepSealedAtHand } from './sealed.ts'
import { isSettingUp } from './setup/progress.ts'

const CLOCK_MS = 30_000

const onboarding = lazy(() => import('./setup/onboarding.ts'))

const tokenPage = ({ token: refused, ...error }: NonNullable<typeof live.refusal>) =>
  plainPage(
    'A token is needed',
    form({
      submit: 'Show the wallet',
      fields: html`${field('Token', 'token')}
        ${refused ? problem({ ...error, message: 'That token is wrong.' }) : html`<p class="muted">${error.message} ${error.hint}</p>`}`,
      run({ token = '' }) {
        access.token = encodeURIComponent(token.trim())
        follow()
      },
    }),
  )

function page(): unknown {
  if (access.ended) {
    const advice =
      'That neither stops nor locks the wallet. Close this page and start the app anew: do not reload it.'
    return plainPage('The app has ended', html`<p class="muted">${advice}</p>`)
  }
  if (live.refusal) return tokenPage(live.refusal)
  if (!live.ready) return html`<main class="plain-page">${skeleton}</main>`
  return html`${isSettingUp() ? onboarding() : frame()}${overlays()}`
}

mount(page)
keepSealedAtHand()
follow()
// Times such as "5 min. ago" move on.
setInterval(redraw, CLOCK_MS)
