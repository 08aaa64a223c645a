import { Interface, parseUnits } from 'ethers'
import { impersonate, transact } from '../../app/sandbox/operator.ts'

const token = new Interface(['function transfer(address, uint256)'])

/** Has an outside address send USDT to the wallet. */
export async function payIn({ chain, address }, from, amount) {
  await impersonate(chain, from)
  await chain.fund(from, { USDT: amount })
  const data = token.encodeFunctionData('transfer', [address, parseUnits(amount, 6)])
  return (await transact(chain, { from, to: chain.tokens.USDT, data })).transactionHash
}

/** The books' rows, as `ledger export --money` prints them. */
export async function booksOf(wallet, ...args) {
  const { stdout } = await wallet.cli(['ledger', 'export', '--money', '--format', 'jsonl', ...args])
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
}
