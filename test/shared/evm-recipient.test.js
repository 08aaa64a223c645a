import test from 'brittle'
import { isEnsName, targetOf } from '../../shared/families/evm/recipient.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { findAsset, findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'

const TO = '0x70997970C51812dc3A010C7d01b50e0d17dc79C8'
const tokenOn = (chain, symbol) => findAsset(findChain(KNOWN_CHAINS, chain), symbol).address
const USDC = tokenOn('base', 'USDC')
const TRANSFER = `ethereum:${USDC}@8453/transfer?address=${TO}`

function read(text, payment = '1.5 USDC base') {
  const [amount, symbol, name] = payment.split(' ')
  const chain = findChain(KNOWN_CHAINS, name)
  const asset = findAsset(chain, symbol)
  return targetOf(text, chain, KNOWN_CHAINS, {
    asset,
    amount: amount === 'all' ? amount : parseAmount(amount),
  })
}

test('ERC-3770, CAIP-10 and ERC-681 forms give the address in them', (t) => {
  for (const [text, payment] of [
    [` ${TO}\n`],
    [`base:${TO}`],
    [`BASE:${TO}`],
    [`eth:${TO}`, '1 USDT ethereum'],
    [`arb1:${TO}`, '1 USDT arbitrum'],
    [`arbitrum:${TO}`, '1 USDT arbitrum'],
    [`matic:${TO}`, '1 USDT polygon'],
    [`pol:${TO}`, '1 USDT polygon'],
    [`eip155:8453:${TO}`],
    [`did:pkh:eip155:8453:${TO}`],
    [`ethereum:${TO}`],
    [`ethereum:pay-${TO}@8453`],
    [`ethereum:${TO}@1?value=2.014e18&gas=21000`, '2.014 ETH ethereum'],
    [`ethereum:${TO}@988?value=1e18`, '1 USDT stable'],
    [TRANSFER, 'all USDC base'],
    [`${TRANSFER}&uint256=1500000`],
    [`${TRANSFER}&uint256=1.5e6&value=0`],
    [`ethereum:${USDC.toLowerCase()}/transfer?uint256=15E5&address=${TO}`],
  ])
    t.is(read(text, payment), TO, text)
  t.is(read('ethereum:shop.eth@8453'), 'shop.eth')
  t.is(read('Landlord: flat 2'), 'Landlord: flat 2')
})

test('a chain, token or amount that differs from the payment is refused, naming both', (t) => {
  for (const [text, cause, payment] of [
    [`eth:${TO}`, /given for ethereum, and the payment is on base/],
    [`eip155:137:${TO}`, /given for polygon/],
    [`ethereum:${TO}@1`, /given for ethereum/],
    [`ethereum:${TO}@10`, /given for chain 10/],
    [`oeth:${TO}`, /prefix "oeth"/],
    [`bitcoin:${TO}`, /prefix "bitcoin"/],
    [`ethereum:${TO}?value=1.5e18`, /asks for ETH, and the payment is in USDC/],
    [`${TRANSFER}&uint256=15e5`, /asks for USDC, and the payment is in ETH/, '1.5 ETH base'],
    [`ethereum:${tokenOn('ethereum', 'USDC')}/transfer?address=${TO}`, /asks for the token at 0xA0b8/],
    [`${TRANSFER}&uint256=15e6`, /asks for 15 USDC, and the payment is of 1.5/],
    [`${TRANSFER}&uint256=15e5`, /the payment is of all/, 'all USDC base'],
  ])
    t.exception(() => read(text, payment), cause, text)
})

test('a malformed URI is refused, naming the cause', (t) => {
  for (const [text, cause] of [
    [`ethereum:${TO}@base`, /bad chain id "base"/],
    [`ethereum:${USDC}/approve?address=${TO}&uint256=1`, /calls "approve"/],
    [`ethereum:${USDC}/transfer?uint256=1`, /no recipient/],
    [`ethereum:${USDC.replace('f', 'F')}/transfer?address=${TO}`, /wrong checksum/],
    [`${TRANSFER}&address=${USDC}`, /gives "address" twice/],
    [`${TRANSFER}&uint256=1.5`, /not a whole number/],
    [`${TRANSFER}&uint256=-1`, /bad amount "-1"/],
    [`${TRANSFER}&uint256=1e999999`, /bad amount/],
    [`${TRANSFER}&uint256=`, /bad amount ""/],
    [`${TRANSFER}&value=1`, /both a token and/],
    [`ethereum:${TO}?amount=5`, /parameter "amount"/],
    [`ethereum:${TO}?data=0x00`, /parameter "data"/],
  ])
    t.exception(() => read(text), cause, text)
})

test('only a name under .eth is an ENS name', (t) => {
  t.alike(['shop.eth', 'Pay.Shop.ETH', 'acme.com', 'me@shop.eth', 'eth'].filter(isEnsName), [
    'shop.eth',
    'Pay.Shop.ETH',
  ])
})
