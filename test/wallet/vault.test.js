import 'bare-encoding/global'
import fs from 'bare-fs'
import test from 'brittle'
import { entropyOf, phraseOf, seedOf } from '../../wallet/keys/phrase.ts'
import {
  newSecrets,
  openVault,
  openVaultByPhrase,
  recoveryPhrase,
  withWallet,
  writeVault,
} from '../../wallet/keys/vault.ts'

const PHRASE = `${'abandon '.repeat(11)}about`
const credentials = { salt: '11'.repeat(16), owner: '22'.repeat(32), vaultKey: '33'.repeat(32) }

async function vaultIn(t) {
  const home = await t.tmp()
  const secrets = withWallet(newSecrets(credentials, false))
  writeVault(home, secrets, credentials.vaultKey)
  const file = `${home}/vault.json`
  const edit = (change) =>
    fs.writeFileSync(file, JSON.stringify(change(JSON.parse(fs.readFileSync(file, 'utf8')))))
  return { home, secrets, file, edit }
}

test('BIP-39: a phrase gives its entropy and seed', (t) => {
  t.is(entropyOf(PHRASE).toString('hex'), '00'.repeat(16))
  t.is(Buffer.from(seedOf(entropyOf(PHRASE))).toString('hex', 0, 8), '5eb00bbddcf06908')
})

test('a phrase is read as people paste it', (t) => {
  const words = PHRASE.split(' ')
  const pasted = [
    `\ufeff ${PHRASE.toUpperCase()}\r\n`,
    words.join(',\u00a0 '),
    words.map((word, at) => `${at + 1}. ${word}`).join('\r\n'),
  ]
  for (const text of pasted) t.is(phraseOf(entropyOf(text)), PHRASE)
})

test('a wrong phrase names the place of the word and never the word', (t) => {
  t.exception(
    () => entropyOf(PHRASE.replace('about', 'abuot')),
    /^PurserError: Word 12 of the recovery phrase is not a BIP-39 English word.$/,
  )
  t.exception(() => entropyOf(`${PHRASE} about`), /this one has 13/)
  t.exception(() => entropyOf('abandon '.repeat(12)), /checksum/)
})

test('the vault opens with its key or its phrase, and with nothing else', async (t) => {
  const { home, secrets, file } = await vaultIn(t)
  t.alike(openVault(home, credentials.vaultKey), secrets)
  t.alike(openVaultByPhrase(home, recoveryPhrase(secrets)), secrets)
  t.exception(() => openVault(home, '44'.repeat(32)), /passphrase is wrong/)
  t.exception(() => openVaultByPhrase(home, PHRASE), /not this wallet's/)
  t.is(fs.statSync(file).mode & 0o077, 0)
})

test('an edited vault is refused, and a newer format is named', async (t) => {
  const { home, edit } = await vaultIn(t)
  const open = () => openVault(home, credentials.vaultKey)
  edit((vault) => ({ ...vault, sandbox: true }))
  t.exception(open, /was altered/)
  edit((vault) => ({ ...vault, box: vault.box.slice(0, -2) }))
  t.exception(open, /passphrase is wrong/)
  edit((vault) => ({ ...vault, format: 2 }))
  t.exception(open, /has format 2/)
})
