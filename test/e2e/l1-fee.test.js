import test from 'brittle'
import { Transaction } from 'ethers'
import { chainConfig } from 'viem/op-stack'
import { spend } from '../../app/owner/actions.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { deploy, ownArtifact } from '../sandbox/contract.js'
import { startChain } from '../support/chain.js'
import { recipient, startWallet } from '../support/purser.js'
import { isBroadcast, refusal, startProxy } from '../support/rpc-proxy.js'

test("on Base, a send of all the ETH leaves enough for Ethereum's data fee", {
  timeout: 120_000,
}, async (t) => {
  const chain = await startChain(t, 'base')
  const oracle = await deploy(
    chain,
    ownArtifact('L1FeeOracle'),
    [],
    chainConfig.contracts.gasPriceOracle.address,
  )
  const node = await startProxy(t, chain)
  // Anvil charges no such fee, so this refuses what op-geth would.
  node.intercept = async (calls, forward) => {
    const call = calls.find(isBroadcast)
    if (!call) return forward(calls)
    const { from, value, gasLimit, maxFeePerGas, unsignedSerialized } = Transaction.from(call.params[0])
    const l1Fee = await oracle.read('getL1FeeUpperBound', unsignedSerialized.length / 2 - 1)
    const isCovered =
      value + gasLimit * maxFeePerGas + l1Fee <= BigInt(await chain.rpc('eth_getBalance', from, 'latest'))
    return isCovered
      ? forward(calls)
      : calls.map((each) => refusal(each, 'insufficient funds for gas * price + value'))
  }
  const wallet = await startWallet(t, { chains: [node], funds: { ETH: '1' } })
  const request = { type: 'payment', amount: 'all', symbol: 'ETH', chain: 'base', to: recipient(0) }
  const { status, action } = await wallet.outcome(await wallet.asOwner((owner) => spend(owner, request)))
  t.is(status, 'confirmed')
  t.is(parseAmount(action.amount) + parseAmount(action.fee.amount), parseAmount('1'))
  t.ok(parseAmount(await chain.balanceOf(wallet.address, 'ETH')) < parseAmount('0.00001'))
})
