import { caller } from '../../../shared/messages/api.ts'
import { type CallRecord, type Incident, ledgerApi } from '../../../shared/messages/gate-api.ts'
import type { Evidence } from '../../../shared/messages/origin.ts'
import { evidenceLines, proposalLines, violationLines } from '../approval-card.ts'
import { type Define, examples, exitCodeOf, homeOf } from '../command.ts'
import { withDaemon } from '../daemon.ts'
import { bold, count, dim, green, indent, type Line, red, report, table, timeOf } from '../output.ts'

const section = (heading: string, lines: Line[]): Line[] => ['', dim(heading), ...indent(lines)]

function sourceLines(evidence: Evidence | undefined, recipient?: string): Line[] {
  const lines = evidenceLines({ evidence }, recipient)
  const none = evidence
    ? 'No value was found in anything that the agent read through the gate.'
    : 'Nothing was traced.'
  return section('Where its values came from', lines.length > 0 ? lines : [none])
}

function callLines({ args, violations, evidence }: CallRecord): Line[] {
  return [
    ...section('Arguments', indent(JSON.stringify(args ?? {}, null, 2).split('\n'), '| ')),
    ...section('Rules that fired', violations.length > 0 ? violationLines(violations) : ['None.']),
    ...sourceLines(evidence),
  ]
}

function incidentLines({ id, entries, call, proposal, verification }: Incident): Line[] {
  const history = table(
    entries.map(({ number, at, summary }) => [dim(String(number)), dim(timeOf(at)), summary]),
  )
  const approved = proposal?.txHash && proposal.violations.length > 0 ? proposal.violations : undefined
  return [
    bold(id),
    ...history,
    ...(call ? callLines(call) : []),
    ...(proposal ? ['', ...proposalLines(proposal)] : []),
    ...(approved ? section('Rules that fired', violationLines(approved, proposal?.action.to)) : []),
    ...(proposal ? sourceLines(proposal.evidence, proposal.action.to) : []),
    '',
    verification.ok
      ? green(
          verification.partial
            ? 'These records are as they were signed. `purser ledger verify` checks all the others.'
            : `The ledger is verified: ${count(verification.entries, 'entry', 'entries')}, all as they were signed.`,
        )
      : red(`The ledger fails verification. ${verification.problem}`),
  ]
}

const define: Define = (command) =>
  command
    .argument('<id|number>', 'the id of a call or proposal, or the number of a ledger entry')
    .addHelpText('after', examples('incident 42', 'incident call-42-9f2c'))
    .action(async (given: string) => {
      const wanted = given.trim().replace(/^#/, '')
      const id = /^[1-9]\d{0,10}$/.test(wanted) ? Number(wanted) : wanted
      const incident = await withDaemon(homeOf(command), ({ link }) =>
        caller(ledgerApi, link.request)('gate/incident', { id }),
      )
      report(command, incident, incidentLines(incident))
      if (!incident.verification.ok) process.exitCode = exitCodeOf({ code: 'verification_failed' })
    })

export default define
