import { caller } from '../../../shared/messages/api.ts'
import { type CallRecord, type Incident, ledgerApi } from '../../../shared/messages/gate-api.ts'
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { type Explanation, explainCall, explainProposal } from '../../../shared/wording/decision.ts'
import { oneLine } from '../../../shared/wording/text.ts'
import {
  evidenceLines,
  proposalLines,
  quoted,
  reasonLines,
  section,
  violationLines,
} from '../approval-card.ts'
import { type Define, examples, exitCodeOf, homeOf } from '../command.ts'
import { withDaemon } from '../daemon.ts'
import { bold, count, dim, green, indent, type Line, red, report, table, timeOf } from '../output.ts'

function sourceLines(decision: CallRecord | Proposal, recipient?: string): Line[] {
  const lines = evidenceLines(decision, recipient)
  const none = decision.evidence
    ? 'No value could be traced to anything that the agent read through the gate.'
    : 'Nothing was traced.'
  return section('Where its values came from', indent(lines.length > 0 ? lines : [none]))
}

const decisionLines = ({ violations, sentence }: Explanation, recipient?: string): Line[] =>
  section(
    'What the policy said',
    indent([...violationLines(violations, recipient), ...(sentence ? [sentence] : [])]),
  )

const callLines = (call: CallRecord, entries: LedgerEntry[]): Line[] => [
  ...section('Arguments', quoted(JSON.stringify(call.args ?? {}, null, 2))),
  ...decisionLines(explainCall(call.violations, entries, timeOf)),
  ...sourceLines(call),
]

const explainedLines = (proposal: Proposal): Line[] => [
  '',
  ...proposalLines({ ...proposal, violations: [] }),
  ...decisionLines(explainProposal(proposal, timeOf), proposal.action.to),
  ...sourceLines(proposal, proposal.action.to),
  ...reasonLines(proposal),
]

function incidentLines({ id, entries, call, proposal, verification }: Incident): Line[] {
  return [
    bold(id),
    ...table(
      entries.map(({ number, at, summary }) => [dim(String(number)), dim(timeOf(at)), oneLine(summary)]),
    ),
    ...(call ? callLines(call, entries) : []),
    ...(proposal ? explainedLines(proposal) : []),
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
