import 'bare-encoding/global'
import { p2wpkh, Transaction } from '@scure/btc-signer'
import { pubECDSA } from '@scure/btc-signer/utils.js'
import test from 'brittle'
import { NETWORKS } from '../../wallet/families/bitcoin/network.ts'
import { scriptOf, signDraft } from '../../wallet/families/bitcoin/transaction.ts'

test('a signed draft has the bytes that the library gives by its own BIP-143 signing', (t) => {
  const network = NETWORKS.regtest
  const privateKey = new Uint8Array(32).fill(7)
  const publicKey = pubECDSA(privateKey)
  const { address, script } = p2wpkh(publicKey, network)
  const to = p2wpkh(pubECDSA(new Uint8Array(32).fill(9)), network).address
  const inputs = [1, 2, 3].map((n) => ({ txid: `0${n}`.padEnd(64, 'a'), index: n, value: n * 10_000 }))
  const draft = { inputs, pays: { to, value: 45_000 }, change: 14_000, fee: 1000, vbytes: 277 }

  const expected = new Transaction()
  for (const { txid, index, value } of inputs)
    expected.addInput({ txid, index, sequence: 0xfffffffd, witnessUtxo: { script, amount: BigInt(value) } })
  expected.addOutput({ script: scriptOf(network, to), amount: 45_000n })
  expected.addOutput({ script, amount: 14_000n })
  expected.sign(privateKey)
  expected.finalize()

  const { txid, raw } = signDraft(network, { address, publicKey, privateKey }, draft, [], 1)
  t.alike({ txid, raw }, { txid: expected.id, raw: expected.hex })
})
