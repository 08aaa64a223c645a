// Which test files each script runs, and in what order.
import { readFileSync } from 'node:fs'
import { posix } from 'node:path'

/** A file that imports one of these, by any route, starts Chromium, bitcoind, Electrum or the bundler. */
const STARTS_A_PROGRAM = [
  'test/support/page.js',
  'test/support/bitcoind.js',
  'test/sandbox/gasless/bundler.js',
]
/** An ntfy server, or the whole sandbox, which has a bitcoind. */
const CALLS_A_PROGRAM = /\bstartNtfy|startSandbox\(.*?full: true/s

function needsProgram(file, seen = new Set()) {
  if (STARTS_A_PROGRAM.includes(file)) return true
  if (seen.has(file)) return false
  seen.add(file)
  const source = readFileSync(file, 'utf8')
  if (file.endsWith('.test.js') && CALLS_A_PROGRAM.test(source)) return true
  const imports = [...source.matchAll(/^(?:import|\}).* '(\.\.?\/.*\.js)'$/gm)]
  return imports.some(([, path]) => needsProgram(posix.join(posix.dirname(file), path), seen))
}

const words = (text) => text.trim().split(/\s+/)

/** Parts of paths: the unit and fuzz tests, and a few short ones with a real daemon and chain. */
const QUICK = words(`
  test/shared/ test/wallet/ test/fuzz/ fuzz.test lightning/parsers packaging/ app/gate/ app/desktop/ app/toolbox
  app/cli/approval-card app/cli/repeats app/features/autopilot/ app/features/x402/ app/owner/books
  app/owner/ledger-export app/owner/settings guarantees/signer guarantees/layers e2e/following-up e2e/skill`)

export const TIERS = {
  /** `npm test`: all that runs with the npm packages alone. */
  main: (file) => !needsProgram(file),
  /** `npm run test:programs`: the rest. */
  programs: (file) => needsProgram(file),
  /** `npm run test:quick`: a part of the main tier. */
  quick: (file) => QUICK.some((part) => file.includes(part)),
}

/** These start first, so that none is left to run alone at the end. */
const LONGEST = words(`
  pairing/invite pairing/link x402/slow simulation/ releases/open-homes test/market/ defi/recovery e2e/owner
  e2e/node-faults app/cli/setup faults/faults test/gasless/ test/lightning/lightning phone/transports e2e/app-setup`)

export const isLong = (file) => LONGEST.some((part) => file.includes(part))
