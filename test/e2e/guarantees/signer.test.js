import '../../support/wdk-btc.js'
import { p2wpkh, Transaction } from '@scure/btc-signer'
import { pubECDSA } from '@scure/btc-signer/utils.js'
import test from 'brittle'
import { createQuotas } from '../../../wallet/core/quotas.ts'
import { NETWORKS } from '../../../wallet/families/bitcoin/network.ts'
import { inputOf, scriptOf } from '../../../wallet/families/bitcoin/transaction.ts'
import { openEvmSigner } from '../../../wallet/keys/evm.ts'
import { withGrant } from '../../../wallet/keys/grant.ts'

const seed = () => Buffer.alloc(64, 7)
const to = `0x${'11'.repeat(20)}`
const termsFor = (chainId, symbol, amount, fee) => ({
  chainId,
  action: { symbol, amount, spends: true, to, fee },
})

test('the signer refuses what has no grant, or goes past it', async (t) => {
  const signer = await openEvmSigner(seed())
  const terms = termsFor(1, 'ETH', '1', { symbol: 'ETH', amount: '0.000021' })
  const rates = { gasLimit: 21_000n, maxFeePerGas: 10n ** 9n, maxPriorityFeePerGas: 0n }
  const transaction = { chainId: 1, nonce: 0, to, data: '0x', value: 10n ** 18n, ...rates }
  const sign = (change) =>
    withGrant(terms, (grant) => signer.signTransaction(grant, { ...transaction, ...change }))

  t.ok((await sign()).startsWith('0x02'))
  await t.exception(signer.signTransaction({ kind: 'grant' }, transaction), /granted no such/)
  await t.exception(
    signer.signTransaction(await withGrant(terms, async (grant) => grant), transaction),
    /granted no such/,
  )
  await t.exception(signer.signStatement({ kind: 'grant' }, {}, {}), /granted no such/)
  await t.exception(
    withGrant(undefined, (grant) => signer.signTransaction(grant, transaction)),
    /not for this chain/,
  )
  await t.exception(sign({ chainId: 137 }), /not for this chain/)
  await t.exception(sign({ gasLimit: 21_001n }), /fee is above/)
  await t.exception(sign({ value: 10n ** 18n + 1n }), /fee is above/)
  const twice = (grant) =>
    signer.signTransaction(grant, transaction).then(() => signer.signTransaction(grant, transaction))
  await t.exception(withGrant(terms, twice), /fee is above/)

  const authorize = (change) =>
    withGrant(termsFor(1, 'USDT', '1'), (grant) =>
      signer.signTransfer(grant, {
        chainId: 1,
        asset: { symbol: 'USDT', decimals: 6 },
        domain: { name: 'USDT0', chainId: 1 },
        message: {
          from: signer.address,
          to,
          value: '1000000',
          validAfter: '0',
          validBefore: '1',
          nonce: `0x${'11'.repeat(32)}`,
          ...change,
        },
      }),
    )
  t.is((await authorize()).length, 132)
  await t.exception(authorize({ value: '1000001' }), /not the one that was judged/)
  await t.exception(authorize({ to: `0x${'22'.repeat(20)}` }), /not the one that was judged/)
})

test('the Bitcoin signer works out the fee, the recipient and the amount from the transaction itself', async (t) => {
  const { openBitcoinSigner } = await import('../../../wallet/keys/bitcoin.ts')
  const signer = await openBitcoinSigner(seed(), 'regtest')
  const script = scriptOf(NETWORKS.regtest, signer.address)
  const [payee, other] = [8, 9].map((byte) =>
    p2wpkh(pubECDSA(new Uint8Array(32).fill(byte)), NETWORKS.regtest),
  )
  async function sign(change, ...paid) {
    const transaction = new Transaction()
    transaction.addInput(inputOf({ txid: 'ab'.repeat(32), index: 0, value: 100_000 }, script))
    for (const [{ script }, amount] of paid) transaction.addOutput({ script, amount })
    transaction.addOutput({ script, amount: change })
    const terms = termsFor(-2, 'BTC', '0.0005', { symbol: 'BTC', amount: '0.00001' })
    terms.action.to = payee.address
    await withGrant(terms, async (grant) => signer.signTransaction(grant, transaction))
    return transaction
  }
  t.ok((await sign(49_000n, [payee, 50_000n])).isFinal)
  t.ok((await sign(99_000n)).isFinal, 'a cancel pays nobody')
  await t.exception(sign(48_999n, [payee, 50_000n]), /fee is above/)
  await t.exception(sign(49_000n, [other, 50_000n]), /not the one that was judged/)
  await t.exception(sign(49_000n, [payee, 50_001n]), /not the one that was judged/)
  await t.exception(sign(49_000n, [payee, 50_000n], [payee, 500n]), /not the one that was judged/)
})

test('agents that flood all day fill under 400 MB between them, and a quiet one is still heard', (t) => {
  let elapsed = 0
  let written = 0
  const quotas = createQuotas({ elapsed: () => elapsed })
  const isAdmitted = (agent) => {
    try {
      return quotas.admit(agent) ?? true
    } catch {
      return false
    }
  }
  for (; elapsed < 86_400_000; elapsed += 600_000) {
    for (const agent of ['one', 'two', 'three'])
      for (; isAdmitted(agent); written += 50_000) quotas.charge(agent, 50_000)
  }
  t.ok(written > 250e6 && written < 400e6, `${written} bytes`)
  t.ok(isAdmitted('quiet'))
})
