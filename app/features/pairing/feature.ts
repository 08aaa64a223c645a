import type { Feature, Host } from '../../daemon/feature.ts'
import type { serveSetup } from './server-setup.ts'

/** Shows a device the server's clients, and lets it switch the mode. Nothing is loaded until one asks. */
export function setupFeature(host: Host): Feature {
  let opening: Promise<ReturnType<typeof serveSetup>> | undefined
  return {
    methods: {
      prefix: 'setup/',
      async handle(method, params) {
        opening ??= import('./server-setup.ts').then((setup) => setup.serveSetup(host))
        return (await opening)(method, params)
      },
    },
  }
}
