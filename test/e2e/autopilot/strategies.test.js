import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ResourceListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import test from 'brittle'
import { overStdio } from '../../support/mcp.js'
import { eventually, startWallet } from '../../support/purser.js'
import { piloted, strategyWith } from '../../support/strategies.js'

test.configure({ timeout: 240_000 })

const TEXT = '# Thrift\n\nSpend little.\n'

test('only the owner activates a strategy, and that exact text reaches the agent in every form', async (t) => {
  const wallet = piloted(await startWallet(t))
  const client = await overStdio(t, wallet.home)
  let changes = 0
  client.setNotificationHandler(ResourceListChangedNotificationSchema, () => changes++)
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent
  const active = async () => (await call('get_active_strategies')).strategies.map(({ content }) => content)

  t.alike(await call('save_strategy', { name: 'Thrift.md', content: TEXT }), {
    name: 'thrift',
    status: 'draft',
    problems: [],
  })
  t.alike(await active(), [])
  t.is((await wallet.cli(['strategy', 'activate', 'thrift'])).code, 2, 'not without the passphrase')
  t.is((await wallet.cli(['strategy', 'activate', 'thrift', '--passphrase-stdin'])).code, 0)
  await eventually(() => changes === 1)

  const draft = (name) => join(wallet.home.dir, 'strategies', `${name}.md`)
  const save = async (name, content) => (await call('save_strategy', { name, content })).name
  t.is(await save('thrift', 'Spend some.'), 'thrift-proposed', 'what the owner activated is not replaced')
  t.is(await save('thrift', 'Spend more.'), 'thrift-proposed', "an agent's own draft is")
  writeFileSync(draft('thrift-proposed'), 'As the owner corrected it.')
  t.is(await save('thrift', 'Spend it all.'), 'thrift-proposed-2', 'until the owner has edited it')
  t.alike(
    ['thrift', 'thrift-proposed'].map((name) => readFileSync(draft(name), 'utf8')),
    [TEXT, 'As the owner corrected it.'],
  )
  for (const name of ['thrift-proposed', 'thrift-proposed-2'])
    t.is((await wallet.cli(['strategy', 'delete', name])).code, 0)

  writeFileSync(draft('thrift'), 'Spend it all.')
  await wallet.stop()
  await wallet.unlock()
  t.alike(await active(), [TEXT], 'a later edit is a draft')
  const { json } = await wallet.cli(['strategy', 'list', '--json'])
  t.alike(
    json.strategies.map(({ state, edited }) => [state, edited]),
    [['active', true]],
  )
  const { resources } = await client.listResources()
  t.is((await client.readResource(resources[0])).contents[0].text, TEXT)
  t.ok(
    (await client.getPrompt((await client.listPrompts()).prompts[0])).messages[0].content.text.includes(TEXT),
  )
  t.ok((await overStdio(t, wallet.home)).getInstructions().includes(TEXT))

  t.is((await wallet.cli(['strategy', 'deactivate', 'thrift', '--passphrase-stdin'])).code, 0)
  t.alike(await active(), [])
  await t.exception(client.readResource(resources[0]), /no active strategy/)
  writeFileSync(draft('thrift'), TEXT)
  t.is(
    await save('thrift', 'x'),
    'thrift-proposed',
    "a paused strategy stays the owner's, though an agent first wrote it",
  )

  await t.test('a strategy ends when it expires', async (t) => {
    await wallet.activate('brief', strategyWith(`expires: ${new Date(Date.now() + 8000).toISOString()}`))
    t.is((await active()).length, 1)
    const before = changes
    await eventually(async () => (await wallet.tool('get_events')).events.at(-1).type === 'strategy.expired')
    await eventually(() => changes > before)
    t.alike(await active(), [])
    await t.exception(wallet.activate('old', strategyWith('expires: 2020-01-01')), /expired/)
  })

  await t.test(
    'save_strategy writes only in strategies/, and a link is neither read nor followed',
    async (t) => {
      for (const name of ['../policy.yaml', '/etc/x', 'a\\b', '.', ''])
        await t.exception(wallet.tool('save_strategy', { name, content: 'x' }), /cannot be the name/)
      const folder = join(wallet.home.dir, 'strategies')
      symlinkSync(wallet.home.policy, join(folder, 'link.md'))
      await t.exception(
        wallet.activate('s', strategyWith('sell: [{ title: A, file: link.md, min_price: 1 }]')),
        /is a link/,
      )
      await wallet.tool('save_strategy', { name: 'link', content: 'x' })
      t.ok(readFileSync(wallet.home.policy, 'utf8').startsWith('schema'))
      t.alike(readdirSync(folder).sort(), ['link-proposed.md', 'link.md', 'thrift-proposed.md', 'thrift.md'])

      renameSync(folder, `${folder}-elsewhere`)
      symlinkSync(`${folder}-elsewhere`, folder)
      await t.exception(wallet.tool('save_strategy', { name: 'thrift', content: 'x' }), /is a link/)
      t.is((await wallet.cli(['strategy', 'list'])).code, 1)
      rmSync(folder)
    },
  )

  await t.test('errors come with their line, to the agent and to the owner', async (t) => {
    const content = '---\nallocation:\n  targets:\n    USDT: 50\n    DOGE: 40\n---\n'
    const { problems } = await call('save_strategy', { name: 'bad', content })
    t.alike(
      problems.map(({ line }) => line),
      [3, 5],
    )
    for (const verb of ['check', 'activate']) {
      const { code, json } = await wallet.cli(['strategy', verb, 'bad', '--json', '--passphrase-stdin'])
      t.is(code, 3)
      t.ok(/line 3: The targets add up to 90%.*line 5: "DOGE"/.test(json.error.message))
    }
  })
})
