import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { BADGE_PIXELS, badgeBitmap } from '../../../app/desktop/badge.ts'
import { findElectron, openDesktop } from '../../../app/desktop/launch.ts'
import { writeNodeScript } from '../../../app/desktop/node.ts'
import { upgradeLink } from '../../../app/desktop/release.ts'
import { built } from '../../../app/home/install.ts'
import { emptyHome } from '../../support/purser.js'

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8')

/** An electron package whose entry point must not run, and whose binary is this shell script. */
function installElectron(dir, script) {
  const folder = join(dir, 'node_modules', 'electron')
  mkdirSync(join(folder, 'dist'), { recursive: true })
  writeFileSync(join(folder, 'package.json'), '{}')
  writeFileSync(join(folder, 'index.js'), 'throw new Error("This would download Electron")')
  if (!script) return
  writeFileSync(join(folder, 'path.txt'), 'electron')
  writeFileSync(join(folder, 'dist', 'electron'), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
}

test('without its binary Electron counts as not installed, and nothing is downloaded', async (t) => {
  const home = emptyHome(t)
  const from = join(home.dir, 'purser.js')
  t.is(findElectron(from), undefined)
  installElectron(home.dir)
  t.is(findElectron(from), undefined)
  t.is(await openDesktop(home, ''), false)
})

test('the launcher gives Electron the shell and the home', {
  skip: process.platform === 'win32',
}, async (t) => {
  const home = emptyHome(t)
  installElectron(home.dir, 'echo "$@|$ELECTRON_RUN_AS_NODE" > "$PURSER_HOME/launched"')
  process.env.ELECTRON_RUN_AS_NODE = '1'
  const electron = findElectron(join(home.dir, 'purser.js'))
  t.is(await openDesktop(home, electron), true)
  t.is(readFileSync(join(home.dir, 'launched'), 'utf8'), `${built('desktop.js')}|\n`)
  t.ok(/from ?"electron"/.test(readFileSync(built('desktop.js'), 'utf8')), 'the build makes that file')

  installElectron(home.dir, 'exit 7')
  await t.exception(openDesktop(home, electron), /Electron ended with code 7/)
})

test('updates stay off until release keys and a link are set', (t) => {
  const signers = (...publicKeys) => JSON.stringify({ multisig: { publicKeys, quorum: 2 } })
  const [one, other, upgrade] = ['a'.repeat(52), 'b'.repeat(52), `pear://${'c'.repeat(52)}`]
  const manifest = JSON.stringify({ upgrade })
  t.is(upgradeLink(read('pear.json'), manifest), undefined, 'as shipped')
  t.is(upgradeLink(signers(one, other), read('app/desktop/package/package.json')), undefined, 'as shipped')
  t.is(upgradeLink(signers(one, one), manifest), undefined)
  t.is(upgradeLink(signers('<KEY>', '<OTHER>'), manifest), undefined)
  t.is(upgradeLink(undefined, manifest), undefined)
  t.is(upgradeLink(signers(one, other), manifest), upgrade)
})

test('the packaged app has the version of the wallet and the Electron that was type-checked', (t) => {
  const [wallet, packaged] = ['package.json', 'app/desktop/package/package.json'].map((path) =>
    JSON.parse(read(path)),
  )
  t.is(packaged.version, wallet.version)
  t.is(packaged.dependencies['purser-wallet'], `file:purser-wallet-${wallet.version}.tgz`)
  t.is(packaged.devDependencies.electron, wallet.devDependencies.electron)
})

test('the tray icon draws the count of approvals', (t) => {
  const drawn = (count) =>
    [8, 12, 16, 20, 24].map((y) =>
      [12, 16, 20].map((x) => (badgeBitmap(count)[(y * BADGE_PIXELS + x) * 4] === 0xff ? '#' : ' ')).join(''),
    )
  t.alike(drawn(4), ['# #', '# #', '###', '  #', '  #'])
  t.alike(drawn(250), ['   ', ' # ', '###', ' # ', '   '])
  t.is(badgeBitmap(0)[3], 0, 'its corner is clear')
})

test("a client's config can run the app's binary as Node", { skip: process.platform === 'win32' }, (t) => {
  const dir = join(emptyHome(t).dir, "Pat's $apps")
  installElectron(dir, 'echo "$ELECTRON_RUN_AS_NODE|$1"')
  const script = writeNodeScript(dir, findElectron(join(dir, 'purser.js')))
  t.is(execFileSync(script, ['two words'], { encoding: 'utf8' }), '1|two words\n')
})
