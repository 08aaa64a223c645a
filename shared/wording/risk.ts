import type { Approval } from '../messages/approval.ts'

/** What the owner must acknowledge before approving: with a tick in the app, and a second tap on a phone. */
export function riskOf(
  approval: Pick<Approval, 'change' | 'violations' | 'evidence' | 'rows'>,
): string | undefined {
  if (approval.rows) return approval.rows.map(riskOf).find(Boolean)
  if (approval.change) return 'I have read the new definition, and trust it'
  const origins = Object.values(approval.evidence?.origins ?? {})
  if (approval.violations.some(({ near }) => near) || origins.some(({ near }) => near.length > 0))
    return 'I have compared both values, and mean this one'
  const planted = origins.some(({ label }) => label === 'untrusted')
  return planted ? 'I have checked this somewhere other than the content it came from' : undefined
}
