// ENS names, resolved through the wallet's own nodes of Ethereum.
import { dnsEncode, ensNormalize, id, namehash } from 'ethers'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { checksummed, ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import { UNIVERSAL_RESOLVER } from '../../../shared/families/evm/recipient.ts'
import { quote, visible } from '../../../shared/wording/text.ts'
import { decode, method } from './contracts.ts'
import { type Evm, evmsOf } from './evm.ts'
import { isRevert } from './rpc/node.ts'
import { Bytes, isContractCode, pollCode, readCode, readContract } from './rpc/reads.ts'

const ETHEREUM = 1
const SEPOLIA = 11155111
/** ENSIP-11: an EVM chain's coin type is its id with the top bit of 32 set. */
const EVM_COIN_TYPES = 0x8000_0000

const resolve = method('resolve(bytes,bytes)')
const ethereumAddress = method('addr(bytes32)')
const chainAddress = method('addr(bytes32,uint256)')

const OFFCHAIN_LOOKUP = id('OffchainLookup(address,string[],bytes,bytes4,bytes)').slice(0, 10)
const Reverted = v.object({ cause: v.object({ data: v.string() }) })

const unresolved = (message: string, hint = 'Ask the recipient for an address.'): PurserError =>
  new PurserError('unresolved_name', message, hint)

/** ENSIP-15, which also refuses names that mix lookalike letters of several scripts. */
function normalized(text: string): { name: string; encoded: string } {
  try {
    const name = ensNormalize(text)
    return { name, encoded: dnsEncode(name, 255) }
  } catch (error) {
    const why = visible(messageOf(error).replace(/^invalid ENS name \(|\)? \(argument=.*$/gs, ''))
    const message = `${quote(text)} is not a valid ENS name: ${why.slice(0, 200)}.`
    throw new PurserError('invalid_name', message, 'Copy it again from its source.')
  }
}

/** One record of a name, or "0x" where it has none. */
async function readRecord(ens: Evm, name: string, data: string): Promise<string> {
  const answer = await readContract(ens.node(), UNIVERSAL_RESOLVER, data).catch((error) => {
    // The name's owner would choose the server, and the isolate calls only URLs that were sealed.
    if (v.is(Reverted, error) && error.cause.data.includes(OFFCHAIN_LOOKUP))
      throw unresolved(
        `The address of ${name} is kept on a server off the chain, which Purser does not call.`,
      )
    return isRevert(error) ? undefined : Promise.reject(error)
  })
  if (answer === '0x')
    throw unresolved(`The node of ${ens.chain.name} has no ENS.`, "Check the chain's RPC URL in config.json.")

  // Nothing else checks this address, so one wrong node must not choose it, even by denying that there is one.
  const params = [{ to: UNIVERSAL_RESOLVER, data }, 'latest']
  const others = ens.chain.rpc.length > 1 ? await ens.node().poll('eth_call', params, Bytes) : []
  if (others.some((other) => other !== answer))
    throw unresolved(`The nodes of ${ens.chain.name} disagree on the address of ${name}.`, 'Try again later.')
  return answer === undefined ? '0x' : decode(['bytes'], answer)[0]
}

/** The address that a name gives for this chain now, and the name as ENS spells it. */
export async function resolveName(evm: Evm, text: string): Promise<{ name: string; address: string }> {
  const { name, encoded } = normalized(text)
  const { wallet, chain } = evm
  const ens = evmsOf(wallet).find((each) => each.chain.chainId === (wallet.keys.testnet ? SEPOLIA : ETHEREUM))
  if (!ens) throw unresolved(`${name} is an ENS name, and Ethereum, where those are kept, is turned off.`)

  const node = namehash(name)
  const hasCoinType = evm !== ens && chain.chainId < EVM_COIN_TYPES
  const [onEthereum, onChain] = await Promise.all([
    readRecord(ens, name, resolve(encoded, ethereumAddress(node))),
    hasCoinType
      ? readRecord(ens, name, resolve(encoded, chainAddress(node, EVM_COIN_TYPES + chain.chainId)))
      : '0x',
  ])
  const [own] = onChain === '0x' ? [onChain] : decode(['bytes'], onChain)
  if (own.length === ZERO_ADDRESS.length) return { name, address: checksummed(own) }
  if (own !== '0x') throw unresolved(`What ${name} gives for ${chain.name} is not an address.`)

  const [address] = onEthereum === '0x' ? [ZERO_ADDRESS] : decode(['address'], onEthereum)
  if (address === ZERO_ADDRESS) throw unresolved(`ENS has no address for ${name}.`, 'Check its spelling.')
  // A key owns its address on every chain. A contract, such as a Safe, may exist on one alone.
  if (evm === ens) return { name, address }
  const codes = await Promise.all([readCode(ens.node(), address), pollCode(ens.node(), address)])
  if (!codes.flat().some(isContractCode)) return { name, address }
  throw unresolved(
    `${name} names a contract on ${ens.chain.name}, and gives no address for ${chain.name}.`,
    `Pay on ${ens.chain.name}, or ask the recipient for an address on ${chain.name}.`,
  )
}
