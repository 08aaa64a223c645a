// Safe's own contracts, with the Allowance module at its address of version 0.1.1.
import { concat, getAddress, Interface, ZeroAddress, ZeroHash, zeroPadValue } from 'ethers'
import { OPERATOR } from '../../app/sandbox/operator.ts'
import { artifact, contractAt, deploy, ownArtifact } from './contract.js'

export const MODULE = '0xAA46724893dedD72658219405185Fb0Fc91e091C'
export const DAY_MINUTES = 1440

const safeArtifact = (path) => artifact(`@safe-global/safe-contracts/build/artifacts/contracts/${path}.json`)
/** Safe takes this for the signature of an owner who is also the sender. */
const AS_SENDER = concat([zeroPadValue(OPERATOR, 32), ZeroHash, '0x01'])

/** A Safe of which the operator is one owner, and alone enough. */
export async function deploySafe(chain, otherOwners = []) {
  const [Safe, Module] = [safeArtifact('Safe.sol/Safe'), ownArtifact('AllowanceModule')]
  if ((await chain.rpc('eth_getCode', MODULE, 'latest')) === '0x') await deploy(chain, Module, [], MODULE)
  const singleton = await deploy(chain, Safe)
  const proxy = await deploy(chain, safeArtifact('proxies/SafeProxy.sol/SafeProxy'), [singleton.address])
  const address = getAddress(proxy.address)
  const safe = contractAt(chain, address, Safe.abi)
  await safe.send(
    'setup',
    [OPERATOR, ...otherOwners],
    1,
    ZeroAddress,
    '0x',
    ZeroAddress,
    ZeroAddress,
    0,
    ZeroAddress,
  )

  const calling =
    (to, abi) =>
    (name, ...args) => {
      const data = new Interface(abi).encodeFunctionData(name, args)
      return safe.send('execTransaction', to, 0, data, 0, 0, 0, 0, ZeroAddress, ZeroAddress, AS_SENDER)
    }
  const [onSafe, onModule] = [calling(address, Safe.abi), calling(MODULE, Module.abi)]
  await onSafe('enableModule', MODULE)
  return {
    address,
    onSafe,
    onModule,
    /** What Safe's app does for a new spending limit. */
    async allow(delegate, token, units, minutes = DAY_MINUTES) {
      await onModule('addDelegate', delegate)
      await onModule('setAllowance', delegate, token, units, minutes, 0)
    },
  }
}
