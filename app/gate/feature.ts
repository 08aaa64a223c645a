import { join } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { explainFullDisk } from '../../shared/store/write-failure.ts'
import type { ApprovalDesk, Feature, Host, Tracer } from '../daemon/feature.ts'
import { lazy } from '../daemon/lazy.ts'
import { type Ledger, openLedger } from '../daemon/ledger/ledger.ts'
import { createInbox, type Report } from './inbox.ts'
import { askPhones } from './phones.ts'
import type { Provenance } from './provenance/provenance.ts'
import type { Service } from './service.ts'

/** The gate's part of the daemon. Until a gate or a hook has been used in this home, it loads nothing. */
export function openGate(host: Host): Feature & { tracer: Tracer; ledger: Ledger } {
  const inbox = createInbox((error) => host.log(messageOf(error)))
  let closing = false
  const modeAtStart = host.config().mode
  const provenance = lazy<Provenance>(join(host.home.dir, 'provenance'), async (dir) =>
    (await import('./provenance/provenance.ts')).openProvenance(dir),
  )
  const service = lazy<Service>(join(host.home.dir, 'gate'), async (dir) => {
    const [{ openService }, index] = await Promise.all([import('./service.ts'), provenance.open()])
    return openService({ dir, host, inbox, provenance: index, modeAtStart })
  })
  const ledger = openLedger(host, async () => (await service.ifUsed())?.log)
  // A damaged call log must not keep the wallet's own questions and status from the owner.
  const ifSound = () => service.ifUsed()?.catch((error) => host.log(messageOf(error)))
  // The log records a change of mode as it opens.
  host.events.subscribe(({ type }) => {
    if (type === 'config.changed' && host.config().mode !== modeAtStart)
      service.open().catch((error) => host.log(messageOf(error)))
  })
  askPhones(host, async () => (await ifSound()) ?? undefined)
  const desk = async (): Promise<ApprovalDesk> => (await service.open()).desk

  return {
    ledger,
    tracer: {
      async trace(args) {
        const index = await provenance.ifUsed()
        if (!index) return undefined
        const { to } = args
        const gates = await service.opened()?.catch(() => undefined)
        // A result that names the recipient belongs in the payment's record, even where it decides nothing.
        const mayOvertake: Report['mayOvertake'] = (mention) =>
          to !== undefined && gates?.needsEvidence(to) === false && !mention(to.replace(/^0x/, ''))
        return inbox.inTurn({ mayOvertake }, () => index.trace(args))
      },
      async read(tool, content) {
        const reading = { server: 'purser', tool, at: Date.now(), content, session: 'agent' }
        await provenance
          .open()
          .then((index) =>
            inbox.index(content, () => index.recordInSlices({ ...reading, label: 'untrusted' })),
          )
          .catch(explainFullDisk)
      },
    },
    methods: {
      prefix: 'gate/',
      async handle(method, params, connection) {
        // The process is about to end. A gate then repeats to the next daemon all that had no answer.
        if (closing) return connection.closed
        if (method === 'gate/status' && !(await ifSound())) return { gates: [], heldTools: [] }
        return (await service.open()).handle(method, params, connection)
      },
    },
    approvals: {
      holds: (id) => /^(call|tool)-/.test(id),
      list: async () => (await ifSound())?.desk.list() ?? [],
      challenge: async () => (await desk()).challenge(),
      approve: async (signed) => (await desk()).approve(signed),
      deny: async (id) => (await desk()).deny(id),
    },
    async close() {
      closing = true
      try {
        await inbox.inTurn({}, async () => (await service.opened())?.close())
      } finally {
        ;(await provenance.opened())?.close()
      }
    },
  }
}
