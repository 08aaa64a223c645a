// The part of pear-runtime that the desktop shell uses.

declare module 'pear-runtime' {
  export default class PearRuntime {
    /** Joins the public DHT, even with updates off. */
    constructor(options: {
      dir: string
      app: string
      name: string
      version: string
      upgrade: string
      bootstrap?: unknown
    })
    readonly swarm: { destroy(): Promise<void> }
    readonly updater: {
      on(event: 'updated', listener: () => void): void
      on(event: 'error', listener: (error: Error) => void): void
      applyUpdate(): Promise<void>
    }
    ready(): Promise<void>
    close(): Promise<void>
  }
}
