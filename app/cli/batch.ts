// `pay --batch` and `send --batch`.
import { readFile } from 'node:fs/promises'
import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { acknowledging } from '../../shared/messages/consent.ts'
import { feeCeiling } from '../../shared/messages/owner-action.ts'
import { summaryOf, violationsOf } from '../../shared/money/batch.ts'
import { type BatchSheet, readBatchSheet, withRowNumber } from '../../shared/money/batch-sheet.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { act, type Owner, proposalOf } from '../owner/actions.ts'
import { asOwner } from '../owner/session.ts'
import { violationLines } from './approval-card.ts'
import { batchLines } from './batch-card.ts'
import { homeOf } from './command.ts'
import { acceptWarnings, reasonsOf } from './consent.ts'
import { bold, indent } from './output.ts'
import { confirm, isInteractive, preview } from './prompt.ts'
import { secretsOf } from './secrets.ts'

/** Reads the file that `--batch` names, and has errors name its rows. */
export async function withSheet<T>(command: Command, work: (sheet: BatchSheet) => Promise<T>): Promise<T> {
  const { batch, symbol, chain } = command.opts<{ batch: string; symbol?: string; chain?: string }>()
  const sheet = readBatchSheet(await readFile(batch, 'utf8'), { symbol, chain })
  return work(sheet).catch((error) => Promise.reject(withRowNumber(error, sheet)))
}

export async function agreeAndSend(
  command: Command,
  owner: Owner,
  payments: BatchSheet['payments'],
): Promise<Proposal> {
  const { maxFee, reason } = command.opts<{ maxFee?: string; reason?: string }>()
  const quotes = (await owner.daemon.wallet('simulateBatch', { payments })).payments
  const violations = violationsOf(quotes)
  const blocks = violations.filter(({ decision }) => decision === 'block')
  if (blocks.length > 0) throw new PurserError('refused', reasonsOf(blocks), 'Nothing was sent.')

  const rows = quotes.flatMap(({ action, violations }, at) =>
    action ? { ...payments[at], action, violations } : [],
  )
  preview(command, [bold(summaryOf(rows)), ...indent([...batchLines(rows), ...violationLines(violations)])])
  await acceptWarnings(command, violations)
  await confirm(command, `${summaryOf(rows)}. Send them? It cannot be undone.`)
  const ceilingOf = (at: number) =>
    maxFee ?? (isInteractive(command) ? feeCeiling(quotes[at]?.fee) : undefined)
  const agreed = payments.map((payment, at) => ({
    ...payment,
    shownTo: quotes[at]?.action?.to,
    maxFee: ceilingOf(at),
    feeSymbol: quotes[at]?.fee?.symbol,
  }))
  const accepted = acknowledging(quotes.flatMap((quote) => quote.violations))
  return proposalOf(act(owner, { type: 'spend-batch', payments: agreed, reason, ...accepted }))
}

export const sendBatch = (command: Command): Promise<Proposal> =>
  withSheet(command, async (sheet) =>
    asOwner(homeOf(command), await secretsOf(command).owner(), (owner) =>
      agreeAndSend(command, owner, sheet.payments),
    ),
  )
