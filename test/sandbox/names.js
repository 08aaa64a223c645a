import { dnsEncode, namehash } from 'ethers'
import { UNIVERSAL_RESOLVER } from '../../shared/families/evm/recipient.ts'
import { deploy, ownArtifact } from './contract.js'

const KINDS = { onchain: 1, ethereumOnly: 2, offchain: 3 }

/** Puts ENS on a local Ethereum. Returns what sets a name's addresses, which are given by coin type. */
export async function addNames(chain) {
  const names = await deploy(chain, ownArtifact('Names'), [], UNIVERSAL_RESOLVER)
  return async (name, addresses = {}, kind = 'onchain') => {
    await names.send('register', dnsEncode(name), KINDS[kind])
    for (const [coinType, address] of Object.entries(addresses))
      await names.send('setAddr', namehash(name), coinType, address)
  }
}
