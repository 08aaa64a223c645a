import { createHome, eventually } from '../support/purser.js'
import { newAddress, startSolana } from './node.js'

const LIMITS = [
  'type: max_per_day, symbol: USDT, amount: 100',
  'type: max_per_day, symbol: USDC, amount: 100',
  'type: max_per_day, symbol: SOL, amount: 1',
  'type: max_unvouched_per_day, symbol: USDC, amount: 5',
  'type: duplicate_window, seconds: 0',
]

/** An unlocked wallet on a local Solana, with 1,000 of each token and 2 SOL. It vouches for `payees`. */
export async function startSolanaWallet(t, { limits = LIMITS, paths = [''], config, ...options } = {}) {
  const node = await startSolana()
  t.teardown(node.stop, { order: 1 })
  const payees = await Promise.all([newAddress(), newAddress(), newAddress()])
  const policy = `schema: purser/policy@1\nlimits: [${limits.map((limit) => `{ ${limit} }`)}]\nlists:\n  trusted-recipients: [${payees}]\n`
  const wallet = await createHome(t, {
    policy,
    config: { ...config, chains: { solana: { rpc: paths.map((path) => node.url + path) } } },
    ...options,
  })
  await wallet.unlock()
  const { address } = await wallet.tool('wallet_address', { chain: 'solana' })
  await node.fund(address, { USDT: '1000', USDC: '1000', SOL: '2' })
  const statusOf = ({ id }) => wallet.tool('proposal_status', { id })

  return {
    ...wallet,
    node,
    payees,
    address,
    statusOf,
    pay: (amount, to = payees[0], more = {}) => wallet.pay(amount, to, { chain: 'solana', ...more }),
    /** Waits until the tracker has made two whole looks at the chain. */
    async looked() {
      let looks = 0
      const { beforeAnswer } = node
      node.beforeAnswer = (calls) => {
        if (
          [calls]
            .flat()
            .some(({ params }) => params?.[0] === address && params[1]?.commitment === 'confirmed')
        )
          looks++
      }
      await eventually(() => looks > 3)
      node.beforeAnswer = beforeAnswer
    },
  }
}
