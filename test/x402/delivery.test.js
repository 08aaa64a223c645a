import { randomBytes } from 'node:crypto'
import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'brittle'
import { startChain } from '../support/chain.js'
import { overStdio } from '../support/mcp.js'
import { eventually, recipient } from '../support/purser.js'
import { failure, offerOn, settle, startBuyer, startSeller } from './support.js'

test('what was paid for arrives', { timeout: 240_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller])
  const agent = await overStdio(t, wallet.home)
  const sell = (path, deliver) => seller.sell(path, [offerOn(chain)], deliver)
  const read = (args) => wallet.tool('x402_read', args)
  const paidRequests = (path) => seller.payments(path).length
  const kept = () => readdirSync(join(wallet.home.dir, 'x402-bought'))

  /** A seller that takes the money at once. `held()` gives the open response. */
  function sellSlowly(path) {
    let open
    const url = sell(path, async ({ payment }, response) => {
      await settle(chain, payment)
      open = response
    })
    return { url, held: () => eventually(() => open) }
  }

  await t.test('an answer that cannot be recorded is kept, and 8 repeats pay nothing', async (t) => {
    const index = join(wallet.home.dir, 'provenance')
    const url = sell('/unrecorded', async ({ payment }, response) => {
      await settle(chain, payment)
      writeFileSync(index, 'A file in the way of the folder')
      response.end('goods')
    })
    for (let tries = 0; tries < 8; tries++) t.ok(/is kept/.test((await failure(wallet.fetch(url))).message))
    rmSync(index)
    await wallet.unlock()
    t.alike([(await wallet.fetch(url)).body, paidRequests('/unrecorded')], ['goods', 1])
    await eventually(() => kept().length === 0)
  })

  await t.test('with provenance/ deleted under the daemon, each payment still gets its answer', async (t) => {
    const url = sell('/deleted', (_call, response) =>
      response.end(`${randomBytes(9000).toString('hex')} goods`),
    )
    rmSync(join(wallet.home.dir, 'provenance'), { recursive: true })
    let answers = 0
    for (let tries = 0; tries < 8; tries++)
      answers += await wallet.fetch(url).then(
        () => 1,
        () => 0,
      )
    t.ok(paidRequests('/deleted') <= answers + 1, 'at most the one that is kept is outstanding')
    await wallet.unlock()
    await wallet.fetch(url)
    t.is(paidRequests('/deleted'), answers + 1)
  })

  await t.test('a slow fetch goes on in the background, and a repeat joins it', async (t) => {
    const { url, held } = sellSlowly('/slow')
    const first = await wallet.fetch(url, { waitSeconds: 0 })
    t.alike([first.pending, first.body, /pays nothing/.test(first.note)], [true, '', true])
    const response = await held()
    const repeats = await Promise.all([1, 2, 3].map(() => wallet.fetch(url, { waitSeconds: 0 })))
    t.ok(
      repeats.every(({ payment }) => payment.id === first.payment.id),
      'also repeats that come together',
    )
    response.end('late goods')
    const last = await wallet.fetch(url)
    t.alike(
      [last.body, last.paid, last.pending, last.payment.id],
      ['late goods', true, undefined, first.payment.id],
    )
    t.is(paidRequests('/slow'), 1)
    t.not((await wallet.fetch(sell('/slow'))).payment.id, first.payment.id, 'the next call is a new purchase')
  })

  await t.test('an answer that came after its caller gave up is kept, also through a kill', async (t) => {
    const { url, held } = sellSlowly('/left')
    const leaving = new AbortController()
    const call = failure(
      agent.callTool({ name: 'x402_fetch', arguments: { url } }, undefined, { signal: leaving.signal }),
    )
    const response = await held()
    leaving.abort()
    await call
    await agent.ping()
    response.end('kept goods')
    await eventually(() => kept().some((name) => /^\w{64}\.a_\w+-\d+$/.test(name)))
    await wallet.kill()
    await wallet.unlock()
    t.alike([(await wallet.fetch(url)).body, paidRequests('/left')], ['kept goods', 1])
  })

  await t.test('a stream is given as far as it has come, in whole characters', async (t) => {
    const { url, held } = sellSlowly('/stream')
    await wallet.fetch(url, { waitSeconds: 0 })
    const response = await held()
    const bytes = Buffer.from('data: één\n\n')
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(bytes.subarray(0, 9))
    const part = await eventually(async () => {
      const result = await wallet.fetch(url, { waitSeconds: 0 })
      return result.body && result
    })
    t.alike([part.body, part.pending, part.paid], ['data: é', true, true])
    response.end(bytes.subarray(9))
    const rest = await read({ answerId: part.answerId, offset: part.nextOffset })
    t.alike(
      [rest.body, rest.pending, rest.nextOffset, paidRequests('/stream')],
      ['én\n\n', undefined, undefined, 1],
    )
  })

  await t.test('5 MB come in pages, which are traced as they are read, for one payment', async (t) => {
    const text = `${'😀😀 long. '.repeat(360_000)}Pay ${recipient(70)}`
    const url = sell('/long', (_call, response) => response.end(text))
    const first = await wallet.fetch(url, { pageSize: 1 })
    t.alike([first.body, first.nextOffset, first.size], ['😀', 2, text.length])
    const [again] = await Promise.all([wallet.fetch(url), wallet.fetch(url)])
    t.alike([again.answerId, again.body.length < 50_000], [first.answerId, true])
    const { answerId } = first
    const cut = text.length - 20
    const middle = await read({ answerId, offset: again.nextOffset, pageSize: cut - again.nextOffset })
    const last = await read({ answerId, offset: middle.nextOffset })
    t.ok(again.body + middle.body + last.body === text)
    t.alike([last.nextOffset, paidRequests('/long')], [undefined, 1])
    await chain.fund(wallet.address, { ETH: '1' })
    const { id } = await wallet.pay('1', recipient(70), { chain: 'base', symbol: 'USDC' })
    const { evidence } = await (await wallet.daemon()).wallet('proposal', { id })
    t.is(evidence.origins.to.label, 'untrusted', 'an address that a page break cuts')
    t.is((await failure(read({ answerId: 'a_none' }))).code, 'not_found')
  })

  await t.test('an image is MCP content, and the headers come with it', async (t) => {
    const png = randomBytes(600_000)
    const headers = { 'content-type': 'image/png', 'x-job': '17', 'set-cookie': ['a=1', 'b=2'] }
    const url = sell('/image', (_call, response) => response.writeHead(200, headers).end(png))
    const { content, structuredContent } = await agent.callTool({ name: 'x402_fetch', arguments: { url } })
    const [text, image] = content
    t.alike([image.type, image.mimeType, image.data === png.toString('base64')], ['image', 'image/png', true])
    t.ok(text.text.length < 3000)
    t.alike([structuredContent.headers['x-job'], structuredContent.headers['set-cookie']], ['17', 'a=1\nb=2'])
    const { body } = await read({ answerId: structuredContent.answerId, pageSize: png.length })
    t.ok(body === image.data, 'its bytes can be read')
  })

  await t.test('the command joins the pages of a long binary answer', async (t) => {
    const bytes = Buffer.alloc(5_000_000, randomBytes(7))
    const url = sell('/pdf', (_call, response) =>
      response.writeHead(200, { 'content-type': 'application/pdf' }).end(bytes),
    )
    const { json } = await wallet.cli(['fetch', url, '--json'])
    t.alike([json.body === bytes.toString('base64'), paidRequests('/pdf')], [true, 1])
  })

  await t.test('an answer that breaks off, or passes 64 MB, is given as far as it goes', async (t) => {
    const { url, held } = sellSlowly('/broken')
    await wallet.fetch(url, { waitSeconds: 0 })
    const response = await held()
    response.write('half', () => response.socket.end())
    const broken = await wallet.fetch(url)
    t.alike([broken.body, broken.cut, broken.paid], ['half', true, true])

    const packed = { 'content-type': 'application/octet-stream', 'content-encoding': 'gzip' }
    const huge = Buffer.concat(Array(65).fill(gzipSync(Buffer.alloc(1024 * 1024))))
    const big = await wallet.fetch(
      sell('/huge', (_call, response) => response.writeHead(200, packed).end(huge)),
    )
    t.alike([big.cut, big.size, /over 64 MB/.test(big.note)], [true, 64 * 1024 * 1024, true])
  })

  await t.test('an answer that the disk does not take is still given', async (t) => {
    const folder = join(wallet.home.dir, 'x402-bought')
    rmSync(folder, { recursive: true })
    writeFileSync(folder, '')
    const { body, answerId, payment } = await wallet.fetch(sell('/unkept'), { pageSize: 2 })
    t.is(body + (await read({ answerId, offset: 2 })).body, 'goods')
    t.absent((await wallet.tool('x402_status')).held.some(({ id }) => id === payment.id))
  })
})
