import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import test from 'brittle'
import { readConfig } from '../../../app/home/drafts.ts'
import { findHome } from '../../../app/home/home.ts'
import { setConfigKey } from '../../../app/owner/settings.ts'

test('a key is set in config.json however the file was saved, and its comments stay', async (t) => {
  const home = findHome(mkdtempSync(join(tmpdir(), 'purser-')))
  t.teardown(() => rmSync(home.dir, { recursive: true }))
  const files = [
    '',
    '// mine',
    '\uFEFF{\r\n  // mine\r\n  "mode": "observe",\r\n}\r\n',
    '{ "mode": "observe", "mode": "observe" }',
  ]
  for (const text of files) {
    writeFileSync(home.config, text)
    await setConfigKey(home, 'mode', 'enforce')
    t.is(readConfig(home.config).mode, 'enforce')
    t.is(readFileSync(home.config, 'utf8').includes('// mine'), text.includes('// mine'))
  }
})
