import { cpSync, rmSync } from 'node:fs'
import test from 'brittle'
import { ZeroHash } from 'ethers'
import { replace } from '../../app/owner/actions.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { tempFolder } from '../gate/support/gate.js'
import { contractAt } from '../sandbox/contract.js'
import { eventually, recipient, rules } from '../support/purser.js'
import { answering, refusal } from '../support/rpc-proxy.js'
import { handleOps, isSending, sentTo, startGaslessChain, startGaslessWallet, swallowing } from './support.js'

const answerTo = (method, change) =>
  answering((call, { id, result }) => call.method === method && { id, result: change(result) })

test('a bundler that lies, stalls or overcharges', { timeout: 500_000 }, async (t) => {
  const world = await startGaslessChain(t)
  const { chain, bundler, real } = world
  const wallet = await startGaslessWallet(t, world)
  const cli = async (...args) => (await wallet.cli([...args, '--json', '--passphrase-stdin'])).json
  const got = (n) => chain.balanceOf(recipient(n), 'USDC')
  const spent = async () => (await wallet.limit('max_per_day', 'USDC')).spent
  function behave(intercept) {
    bundler.intercept = intercept
    bundler.requests.length = 0
  }
  const causeOf = (promise) =>
    promise.then(
      ({ status, violations: [first] }) => `${status} ${first?.rule}: ${first?.message}`,
      ({ code, message }) => `${code}: ${message}`,
    )

  await t.test(
    'a bad quote or reply gets an error that names the cause, and nothing is signed',
    async (t) => {
      const quoting = (change) =>
        answerTo('pimlico_getTokenQuotes', ({ quotes: [quote] }) => ({ quotes: [{ ...quote, ...change }] }))
      const estimating = (change) =>
        answerTo('eth_estimateUserOperationGas', (gas) => ({ ...gas, ...change }))
      const sponsoring = (change) => answerTo('pm_getPaymasterData', (data) => ({ ...data, ...change }))
      const dearGas = { standard: { maxFeePerGas: '0x174876e800', maxPriorityFeePerGas: '0x174876e800' } }
      for (const [intercept, cause] of [
        [answerTo('eth_chainId', () => '0x1'), /bundler_unreachable: .*serves chain id 1, not 8453/],
        [() => 502, /bundler_unreachable: .*HTTP 502/],
        [answerTo('pimlico_getTokenQuotes', () => ({ quotes: [] })), /bundler_wrong: .*takes no USDC/],
        [quoting({ exchangeRate: '-1' }), /bundler_wrong: .*malformed.*exchangeRate/],
        [quoting({ exchangeRate: '0x2540be400' }), /bundler_overcharges: .*10000 USDC for one ETH.*2500/],
        [quoting({ paymaster: recipient(7) }), /bundler_wrong: .*another paymaster/],
        [answerTo('pimlico_getUserOperationGasPrice', () => dearGas), /bundler_overcharges: .*bear out/],
        [estimating({ preVerificationGas: '0xffffffff' }), /bundler_overcharges: .*bear out/],
        [estimating({ callGasLimit: '0x0' }), /bundler_wrong: .*no gas/],
        [estimating({ callGasLimit: undefined }), /bundler_wrong: .*malformed.*callGasLimit/],
        [sponsoring({ paymaster: recipient(7) }), /rejected bundler_wrong: .*another paymaster/],
        [sponsoring({ paymasterData: '0x123' }), /rejected bundler_wrong: .*paymasterData/],
        [
          answering((call) => call.method === 'pm_getPaymasterData' && refusal(call, 'No\u001b[2J')),
          /rejected bundler_refused: .*said "No\\u\{1b\}/,
        ],
      ]) {
        behave(intercept)
        const said = await causeOf(wallet.pay('1'))
        t.ok(cause.test(said), said)
        t.alike(sentTo(bundler), [])
      }
      t.is(await spent(), '0')
    },
  )

  await t.test('a transaction may take the nonce of a delegation that is withheld, or lose it', async (t) => {
    behave(swallowing)
    const first = await wallet.pay('1.1')
    await chain.fund(wallet.address, { ETH: '1' })
    t.is((await wallet.paid('1.2')).status, 'confirmed')
    behave()
    t.is((await wallet.outcome(first)).status, 'confirmed', 'it is signed again, with the next nonce')
    t.is(await got(0), '2.3')

    const other = await startGaslessWallet(t, world)
    behave(swallowing)
    const withheld = await other.pay('1.3')
    await chain.fund(other.address, { ETH: '1' })
    await chain.rpc('evm_setAutomine', false)
    const overtaken = await other.pay('1.4')
    await other.stop()
    await chain.rpc('anvil_dropAllTransactions')
    await chain.rpc('evm_setAutomine', true)
    await handleOps(chain, sentTo(bundler)[0])
    t.absent((await other.unlock()).frozen)
    t.is((await other.outcome(withheld)).status, 'confirmed')
    const { status, note } = await other.outcome(overtaken)
    t.alike(
      [status, /delegation took its nonce/.test(note), (await other.status()).frozen],
      ['failed', true, false],
    )
    await chain.rpc('anvil_setBalance', wallet.address, '0x0')
  })

  await t.test('two first payments at once both find out how it gives its rates', async (t) => {
    const other = await startGaslessWallet(t, world)
    let second
    behave(async (calls, forward) => {
      // The first question is answered only once a later payment has learned the answer.
      if (!second && calls.some(({ method }) => method === 'pm_supportedERC20Tokens')) {
        second = other.pay('0.2').catch((error) => error)
        await eventually(() => bundler.requests.flat().some(({ method }) => /GasPrice/.test(method)))
      }
      return forward(calls)
    })
    const both = [await other.pay('0.1'), await second]
    for (const each of both) t.is((await other.outcome(each)).status, 'confirmed')
  })

  await t.test('through a lost reply and a kill it is paid once', async (t) => {
    behave(async (calls, forward) => {
      const answers = await forward(calls)
      return calls.some(isSending) ? undefined : answers
    })
    const order = { to: recipient(1), idempotencyKey: 'invoice 1' }
    const { id, status } = await wallet.pay('2', order)
    t.is(status, 'submitted')
    await wallet.kill()
    await eventually(async () => (await got(1)) === '2')
    behave()
    t.absent((await wallet.unlock()).frozen)
    const again = await wallet.pay('2', order)
    t.alike([again.id, (await wallet.outcome(again)).status, await got(1)], [id, 'confirmed', '2'])
  })

  await t.test('its word that an operation succeeded or failed counts for nothing', async (t) => {
    const before = parseAmount(await spent())
    const lie = { success: true, receipt: { transactionHash: ZeroHash, status: '0x1' } }
    behave((calls, forward) =>
      calls.some(({ method }) => /sendUserOperation|Receipt/.test(method))
        ? calls.map(({ id, method }) => ({ id, result: /send/.test(method) ? ZeroHash : lie }))
        : forward(calls),
    )
    const proposal = await wallet.pay('3', { to: recipient(2) })
    const { status, note } = await eventually(async () => {
      const now = await wallet.now(proposal)
      return now.stage === 'stuck' && now
    })
    t.alike([status, /another hash/.test(note)], ['submitted', true])
    t.is(parseAmount(await spent()) - before, parseAmount('3'), 'its budget is held')

    // It now sends what it kept, and says that it refused.
    const [kept] = sentTo(bundler)
    behave((calls) => calls.map((call) => refusal(call, 'Rejected')))
    await handleOps(chain, kept)
    t.alike([(await wallet.outcome(proposal)).status, await got(2)], ['confirmed', '3'])
  })

  await t.test('a quote that does not come is not told as a wait for lower fees', async (t) => {
    const taking = (calls) => calls.map((call) => refusal(call, 'Already known'))
    behave((calls, forward) => (calls.some(isSending) ? taking(calls) : forward(calls)))
    const proposal = await wallet.pay('3.5')
    const [kept] = sentTo(bundler)
    behave((calls) => (calls.some(isSending) ? taking(calls) : 503))
    await chain.rpc('anvil_mine', 4)
    await eventually(() => bundler.requests.flat().filter(({ method }) => /Quotes/.test(method)).length > 1)
    t.absent(/lower fees/.test((await wallet.now(proposal)).note))
    await handleOps(chain, kept)
    t.is((await wallet.outcome(proposal)).status, 'confirmed')
  })

  await t.test('a paymaster that charges more than it quoted gets nothing', async (t) => {
    const { rates } = real.paymaster
    behave((calls, forward) => {
      rates.charged = rates.quoted * (calls[0].method === 'pm_getPaymasterData' ? 50n : 1n)
      return swallowing(calls, forward)
    })
    const before = await wallet.holds()
    const proposal = await wallet.pay('4')
    await handleOps(chain, sentTo(bundler)[0])
    const { status, feePaid, note } = await wallet.outcome(proposal)
    t.alike([status, feePaid.amount, await wallet.holds()], ['failed', '0', before])
    t.ok(/more than its allowance/.test(note))
    rates.charged = rates.quoted
  })

  await t.test('the owner cancels one that stalls, and what waits behind it was never signed', async (t) => {
    behave(swallowing)
    const paid = await got(0)
    const [stalled, queued] = [await wallet.pay('5'), await wallet.pay('6')]
    const cancel = ({ id }) => wallet.asOwner((owner) => replace(owner, id, 'cancel'))
    t.alike(rules(await cancel(queued)), ['cancelled'])
    const [kept] = sentTo(bundler)
    t.is(new Set(sentTo(bundler).map(({ signature }) => signature)).size, 1)

    behave((calls, forward) =>
      calls[0].params[0]?.signature === kept.signature ? swallowing(calls, forward) : forward(calls),
    )
    await cancel(stalled)
    const { status, note } = await wallet.outcome(stalled)
    t.alike([status, note, await got(0)], ['failed', 'The owner cancelled it.', paid])
    await t.exception(handleOps(chain, kept), /reverted/)
  })

  await t.test('one that can no longer succeed gives way to the next', async (t) => {
    const usdc = contractAt(chain, chain.tokens.USDC, [
      'function blacklist(address)',
      'function unBlacklist(address)',
    ])
    behave(swallowing)
    const [doomed, next] = [await wallet.pay('7', { to: recipient(2) }), await wallet.pay('8')]
    await usdc.send('blacklist', recipient(2))
    behave()
    t.alike([(await wallet.outcome(doomed)).status, await got(2)], ['failed', '3'])
    t.is((await wallet.outcome(next)).status, 'confirmed')
  })

  await t.test('a reorg that undoes it has it sent again, and paid once', async (t) => {
    const [before, snapshot] = [parseAmount(await got(1)), await chain.rpc('evm_snapshot')]
    behave(swallowing)
    const proposal = await wallet.pay('9', { to: recipient(1) })
    const [kept] = sentTo(bundler)
    await handleOps(chain, kept)
    t.is((await wallet.outcome(proposal)).status, 'confirmed')
    await chain.rpc('evm_revert', snapshot)
    await chain.rpc('anvil_mine', 2)
    await eventually(async () => (await wallet.now(proposal)).status === 'submitted')
    behave()
    t.is((await wallet.outcome(proposal)).status, 'confirmed')
    t.is(parseAmount(await got(1)) - before, parseAmount('9'))
  })

  await t.test('with the bundler gone for good, undoing the delegation voids what it holds', async (t) => {
    behave(swallowing)
    const proposal = await wallet.pay('10')
    const [kept] = sentTo(bundler)
    behave(() => 503)
    await chain.fund(wallet.address, { ETH: '1' })
    await cli('gasless', 'undo', 'base')
    const { status, note } = await wallet.outcome(proposal)
    t.alike([status, /undid the delegation/.test(note), await wallet.isDelegated()], ['failed', true, false])

    behave()
    await chain.rpc('anvil_setBalance', wallet.address, '0x0')
    await cli('gasless', 'on', 'base', '--url', bundler.url)
    t.is((await wallet.paid('11')).status, 'confirmed')
    await t.exception(handleOps(chain, kept), /reverted/, 'a new delegation does not revive it')
  })

  await t.test('a store that is rolled back past an operation freezes the wallet', async (t) => {
    const copy = tempFolder(t)
    await wallet.stop()
    cpSync(wallet.home.dir, copy, { recursive: true })
    t.absent((await wallet.unlock()).frozen)
    t.is((await wallet.paid('12')).status, 'confirmed')
    await wallet.stop()
    rmSync(wallet.home.dir, { recursive: true })
    cpSync(copy, wallet.home.dir, { recursive: true })
    await wallet.unlock()
    const { frozenReason } = await eventually(async () => {
      const status = await wallet.status()
      return status.frozen && status
    })
    t.ok(/through a bundler, and the journal lacks 1/.test(frozenReason), frozenReason)
  })

  t.is(new URL(real.altoUrl).hostname, '127.0.0.1', 'alto listens on loopback alone')
})
