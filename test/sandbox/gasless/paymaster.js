// Pimlico's SingletonPaymasterV8, and the ERC-7677 service that signs for it. The service in the same
// package takes only a token of its own, and charges another rate than it quotes.
import { concat, getAddress, getBytes, parseEther, solidityPacked, toQuantity, Wallet } from 'ethers'
import { toPackedUserOperation } from 'viem/account-abstraction'
import { transact } from '../../../app/sandbox/operator.ts'
import { getSingletonPaymaster08InitCode } from '../../../node_modules/@pimlico/mock-paymaster/_esm/constants.js'
import { singletonPaymaster08Abi } from '../../../node_modules/@pimlico/mock-paymaster/_esm/helpers/abi.js'
import { coinOf, PRICES } from '../assets.js'
import { contractAt } from '../contract.js'

/** Mode 1 (a token pays), open to any bundler. */
const MODE = 3
const POST_OP_GAS = 30_000n
const TIP = 1_000_000n
const MARKUP = 1.1
const VALID_SECONDS = 600
const GAS_FIELDS = /Gas|nonce/

/** An operation from JSON-RPC as contracts take it. */
export function packed(operation) {
  const typed = Object.entries(operation).map(([name, value]) => [
    name,
    GAS_FIELDS.test(name) ? BigInt(value) : value,
  ])
  // A bundler pads EIP-7702's marker to the length of an address.
  return toPackedUserOperation({ ...Object.fromEntries(typed), factory: operation.factory?.padEnd(42, '0') })
}

export async function deployPaymaster(chain) {
  const signer = Wallet.createRandom()
  const { contractAddress } = await transact(chain, { data: getSingletonPaymaster08InitCode(signer.address) })
  const contract = contractAt(chain, getAddress(contractAddress), singletonPaymaster08Abi)
  await contract.sendWith({ value: toQuantity(parseEther('1000')) }, 'deposit')

  const accepted = ['USDC', 'USDT'].flatMap((symbol) => chain.tokens[symbol] ?? [])
  /** In the token's base units for one gas coin. A test can have it charge more than it quotes. */
  const rate = BigInt(Math.round(PRICES[coinOf(chain)] * MARKUP * 1e6))
  const rates = { quoted: rate, charged: rate }

  async function terms({ token } = {}) {
    if (!token || !accepted.includes(getAddress(token))) throw new Error(`Token ${token} is not supported`)
    const { timestamp } = await chain.rpc('eth_getBlockByNumber', 'latest', false)
    const validUntil = Math.max(Number(timestamp), Math.floor(Date.now() / 1000)) + VALID_SECONDS
    return solidityPacked(
      ['uint8', 'uint8', 'uint48', 'uint48', 'address', 'uint128', 'uint256', 'uint128', 'address'],
      [MODE, 0, validUntil, 0, token, POST_OP_GAS, rates.charged, 1, signer.address],
    )
  }

  const fields = (paymasterData, hash) => ({
    paymaster: contract.address,
    paymasterData: concat([paymasterData, signer.signMessageSync(getBytes(hash))]),
  })

  const methods = {
    pimlico_getTokenQuotes: ({ tokens }) => ({
      quotes: tokens
        .filter((token) => accepted.includes(getAddress(token)))
        .map((token) => ({
          paymaster: contract.address,
          token,
          postOpGas: toQuantity(POST_OP_GAS),
          exchangeRate: toQuantity(rates.quoted),
        })),
    }),
    /** Alto would quote anvil's fixed tip of 1 gwei, a thousand times Base's. */
    async pimlico_getUserOperationGasPrice() {
      const { baseFeePerGas } = await chain.rpc('eth_getBlockByNumber', 'latest', false)
      const maxFeePerGas = toQuantity(2n * BigInt(baseFeePerGas) + TIP)
      return { standard: { maxFeePerGas, maxPriorityFeePerGas: toQuantity(TIP) } }
    },
    pm_getPaymasterStubData: async (_operation, _entryPoint, _chainId, context) => ({
      ...fields(await terms(context), '0x'),
      // The bundler estimates at a price so low that no token moves.
      paymasterPostOpGasLimit: toQuantity(75_000),
    }),
    async pm_getPaymasterData(operation, _entryPoint, _chainId, context) {
      const paymasterData = await terms(context)
      const unsigned = packed({ ...operation, paymaster: contract.address, paymasterData })
      return fields(paymasterData, await contract.read('getHash', 1, unsigned))
    },
  }
  return { address: contract.address, treasury: signer.address, rates, methods }
}
