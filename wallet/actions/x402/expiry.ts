// One node's block time is no proof that an authorization has expired. The machine's clock and the other
// nodes must bear it out.
import { MINUTE } from '../../../shared/time.ts'
import type { Evm } from '../../families/evm/evm.ts'
import { type Block, pollBlocks } from '../../families/evm/rpc/reads.ts'
import { pollUsed } from './token.ts'
import type { AuthorizationWork } from './work.ts'

/**
 * How long a node that is silent or behind is waited for, on the steady clock. No authorization lives longer,
 * also where the clocks were as far apart at its signing as they may be.
 */
const PATIENCE_MS = 15 * MINUTE

type Expiring = Pick<AuthorizationWork, 'token' | 'authorization' | 'signature' | 'chainAhead'>

const waitingSince = new WeakMap<Expiring['authorization'], number>()

/** Why an authorization that one node shows as expired and unused in this block may still be paid, if it may. */
export async function doubtAbout(evm: Evm, work: Expiring, safe: Block): Promise<string | undefined> {
  const { clock } = evm.wallet
  const { token, authorization, signature, chainAhead = 0 } = work
  const validBefore = Number(authorization.validBefore)
  if (clock.now() / 1000 < validBefore - chainAhead) return "this machine's clock does not"
  const nodes = evm.chain.rpc.length
  if (!signature || nodes === 1) return undefined

  const since = waitingSince.get(authorization) ?? clock.elapsed()
  waitingSince.set(authorization, since)
  const isPatient = clock.elapsed() - since < PATIENCE_MS
  const heads = isPatient ? await pollBlocks(evm.node(), 'latest') : []
  const common = Math.min(safe.number, ...heads.map(({ number }) => number))
  const [blocks, uses] = await Promise.all([
    pollBlocks(evm.node(), common),
    pollUsed(evm, token, authorization, common),
  ])
  if (uses.includes(true)) return 'another shows it used'
  if (blocks.some(({ timestamp }) => timestamp < validBefore)) return 'another does not'
  if (Math.min(blocks.length, uses.length) < (isPatient ? nodes : 1)) return 'another does not answer'
  return undefined
}
