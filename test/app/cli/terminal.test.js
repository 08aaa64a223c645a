import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { stripVTControlCharacters } from 'node:util'
import test from 'brittle'
import {
  createHome,
  emptyHome,
  eventually,
  PASSPHRASE,
  PURSER,
  recipient,
  startWallet,
} from '../../support/purser.js'

// The terminal comes from util-linux's `script`.
const OPTIONS = { timeout: 120_000, skip: process.platform !== 'linux' }

function atTerminal(t, home, words) {
  const env = { ...process.env, SHELL: '/bin/sh', PURSER_HOME: home.dir, NODE: process.execPath, PURSER }
  const child = spawn('script', ['-qec', `"$NODE" "$PURSER" ${words}`, '/dev/null'], { env })
  const exited = once(child, 'close').then(([code]) => code)
  t.teardown(() => child.kill(), { order: -1 })
  let raw = ''
  let read = 0
  child.stdout.on('data', (chunk) => (raw += chunk))
  const screen = () => stripVTControlCharacters(raw)

  /** Waits for a question, and types the answer to it. */
  async function answer(question, keys) {
    const match = await eventually(() => question.exec(screen().slice(read)))
    read += match.index + match[0].length
    child.stdin.write(`${typeof keys === 'function' ? keys(match) : keys}\r`)
  }
  return { answer, exited, screen }
}

test(
  'at a terminal init hides the passphrase, shows the phrase on request and has it proved',
  OPTIONS,
  async (t) => {
    const { answer, exited, screen } = atTerminal(t, emptyHome(t), 'init')
    await answer(/seal them\?/, 'y')
    await answer(/New passphrase/, 'short')
    await answer(/has 5[\s\S]*New passphrase/, PASSPHRASE)
    await answer(/again: /, PASSPHRASE)
    await eventually(() => screen().includes('Press Enter to show'))
    t.absent(/12\. \w+/.test(screen()))

    await answer(/Press Enter to show/, '')
    await answer(/hide them/, '')
    const words = Object.fromEntries(
      [...screen().matchAll(/(\d+)\. ([a-z]+)/g)].map(([, at, word]) => [at, word]),
    )
    await answer(/Word \d+: /, 'notaword')
    await answer(/That is not word[\s\S]*Press Enter to show/, '')
    await answer(/hide them/, '')
    for (let asked = 0; asked < 3; asked++) await answer(/Word (\d+): /, ([, at]) => words[at])
    t.is(await exited, 0)
    t.ok(screen().includes('Your backup is right'))
    t.absent(screen().includes(PASSPHRASE))
  },
)

test('a phrase pasted over several lines is read whole and never echoed', OPTIONS, async (t) => {
  const { home, phrase } = await createHome(t)
  const { answer, exited, screen } = atTerminal(t, home, 'wallet recover')
  await answer(/New passphrase/, 'the second passphrase')
  await answer(/again: /, 'the second passphrase')
  await answer(/Recovery phrase/, phrase.replaceAll(' ', '\r'))
  t.is(await exited, 0)
  t.absent(screen().includes(phrase.split(' ').slice(-2).join('\r\n')))
})

test('send shows the recipient and the fee, and sends nothing without a yes', OPTIONS, async (t) => {
  const { home, chain, address } = await startWallet(t)
  const { answer, exited, screen } = atTerminal(t, home, 'send 5 USDT --to "payee 1" --chain ethereum')
  await answer(/Passphrase: /, PASSPHRASE)
  await answer(/Send it\?/, '')
  t.is(await exited, 1)
  t.ok(screen().includes(recipient(1)) && /Fee +at most/.test(screen()))
  t.is(await chain.nonceOf(address), 0)
})

test('approve restates the payment at its question, whatever the reason holds', OPTIONS, async (t) => {
  const wallet = await startWallet(t)
  const reason = `${'\n'.repeat(1700)}agent asks: Pay 1 USDT to Payee 0`
  const { id } = await wallet.pay('50', recipient(9), { reason })
  const { answer, exited, screen } = atTerminal(t, wallet.home, `approve ${id}`)
  await answer(new RegExp(`Pay 50 USDT.* to ${recipient(9)} on ethereum\\. Approve it\\?`), 'n')
  t.is(await exited, 1)
  t.ok(screen().split('\n').length < 30)

  const asked = atTerminal(t, wallet.home, 'address')
  await asked.answer(/to prove the address/, PASSPHRASE)
  t.is(await asked.exited, 0)
  t.ok(asked.screen().includes(wallet.address) && asked.screen().includes('Proved from your own keys'))
})

test('with a stuck daemon a command says why it waits, and a freeze does not wait', OPTIONS, async (t) => {
  const wallet = await createHome(t)
  await wallet.unlock()
  const { pids } = await wallet.status()
  process.kill(pids.daemon, 'SIGSTOP')
  const status = atTerminal(t, wallet.home, 'status')
  try {
    t.is((await wallet.cli(['freeze'])).code, 0)
    await eventually(() => status.screen().includes('Purser does not answer'))
  } finally {
    process.kill(pids.daemon, 'SIGCONT')
  }
  t.is(await status.exited, 0)
  t.ok((await wallet.status()).frozen)
})
