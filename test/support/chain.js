import { startLocalChain } from '../../app/sandbox/chain.ts'
import { findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'

/** A local chain with its tokens, stopped when the test ends. Without `t`, call `stop()`. */
export async function startChain(t, name = 'ethereum', { anvilArgs = [] } = {}) {
  // With almost no tip, the default fee limit covers thousands of payments.
  const chain = await startLocalChain(findChain(KNOWN_CHAINS, name), [
    '--disable-min-priority-fee',
    ...anvilArgs,
  ])
  // Last, so that whatever uses the chain has stopped before it.
  t?.teardown(chain.stop, { order: Number.POSITIVE_INFINITY })
  const nonceOf = async (address) => Number(await chain.rpc('eth_getTransactionCount', address, 'latest'))
  return { ...chain, nonceOf }
}
