import type { Feature, Host } from '../../daemon/feature.ts'
import { sendError } from '../../daemon/web.ts'
import type { openDashboard } from './dashboard.ts'

/** The read-only dashboard at the daemon's own address. Nothing of it is loaded until a browser asks. */
export function dashboardFeature({ home }: Host): Feature {
  let opening: Promise<ReturnType<typeof openDashboard>> | undefined
  return {
    http(request, response, local) {
      if (!local || !/^\/(\?|$|ui\/)/.test(request.url ?? '')) return false
      opening ??= import('./dashboard.ts').then((dashboard) => dashboard.openDashboard(home))
      opening.then((serve) => serve(request, response)).catch((error) => sendError(response, error))
      return true
    },
  }
}
