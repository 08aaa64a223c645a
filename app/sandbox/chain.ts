import { readFileSync } from 'node:fs'
import { AbiCoder, Interface } from 'ethers/abi'
import * as v from 'valibot'
import { formatAmount, fromBaseUnits, parseAmount, toBaseUnits } from '../../shared/money/amount.ts'
import { type Chain, findAsset } from '../../shared/money/assets.ts'
import { built } from '../home/install.ts'
import { type Anvil, startAnvil } from './anvil.ts'
import { deployAt, impersonate, OPERATOR, toQuantity, transact } from './operator.ts'

/** A local copy of a chain: its id, and test tokens at the real tokens' addresses. */
export interface LocalChain extends Anvil {
  name: string
  chainId: number
  /** Addresses by symbol. */
  tokens: Record<string, string>
  /** Adds to balances: `{ USDT: '1000', ETH: '1' }`. */
  fund(address: string, amounts: Record<string, string>): Promise<void>
  balanceOf(address: string, symbol: string): Promise<string>
}

const Contracts = v.record(v.string(), v.string())

const token = new Interface(['function mint(address, uint256)', 'function balanceOf(address)'])

function initCodeOf(chain: Chain, symbol: string): string {
  const contracts = v.parse(Contracts, JSON.parse(readFileSync(built('contracts.json'), 'utf8')))
  const code = (contract: string, ...words: string[]): string => {
    const types = words.map(() => 'string')
    return contracts[contract] + AbiCoder.defaultAbiCoder().encode(types, words).slice(2)
  }
  if (symbol === 'USDC') return code('CircleToken', chain.name.endsWith('sepolia') ? 'USDC' : 'USD Coin')
  if (symbol !== 'USDT') return code('PlainToken', symbol, symbol)
  if (chain.name === 'polygon') return code('SaltedToken')
  return chain.name === 'ethereum' ? code('TetherToken') : code('AuthorizedToken', 'USDT0', 'USDT0', '1')
}

export async function startLocalChain(chain: Chain, anvilArgs?: readonly string[]): Promise<LocalChain> {
  const node = await startAnvil(chain.chainId, anvilArgs)
  const tokens = Object.fromEntries(
    chain.tokens.flatMap(({ symbol, address }) => (address ? [[symbol, address]] : [])),
  )
  await impersonate(node, OPERATOR)
  for (const [symbol, address] of Object.entries(tokens)) {
    await deployAt(node, address, initCodeOf(chain, symbol))
  }

  const number = async (method: string, subject: unknown): Promise<bigint> =>
    BigInt(v.parse(v.string(), await node.rpc(method, subject, 'latest')))

  async function fund(address: string, amounts: Record<string, string>): Promise<void> {
    for (const [symbol, text] of Object.entries(amounts)) {
      const asset = findAsset(chain, symbol)
      const amount = parseAmount(text)
      if (asset.address) {
        const data = token.encodeFunctionData('mint', [address, toBaseUnits(amount, asset)])
        await transact(node, { to: asset.address, data })
      }
      // Stable's gas coin is also its token. A local chain keeps two balances, so both are funded.
      if (asset.symbol === chain.coin.symbol) await node.rpc('anvil_addBalance', address, toQuantity(amount))
    }
  }

  async function balanceOf(address: string, symbol: string): Promise<string> {
    const asset = findAsset(chain, symbol)
    const units = await (asset.address
      ? number('eth_call', { to: asset.address, data: token.encodeFunctionData('balanceOf', [address]) })
      : number('eth_getBalance', address))
    return formatAmount(fromBaseUnits(units, asset))
  }

  return { ...node, name: chain.name, chainId: chain.chainId, tokens, fund, balanceOf }
}
