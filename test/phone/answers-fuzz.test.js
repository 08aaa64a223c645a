// Whatever a relay sends, the parsers do not throw, and only a genuine button from the right place counts.
import test from 'brittle'
import fc from 'fast-check'
import { ntfyAnswer } from '../../shared/phone/ntfy.ts'
import { telegramAnswer } from '../../shared/phone/telegram.ts'
import { FREEZE_COMMAND, QUOTATION } from '../../shared/phone/transport.ts'
import { buttonsUnder } from '../../wallet/phone/buttons.ts'
import { pagesOf } from '../../wallet/phone/wording.ts'
import { SEED } from '../support/seed.js'

const PAIRED = 42
const anyText = fc.string({ unit: 'binary', maxLength: 80 })
const junk = fc.jsonValue({ maxDepth: 2 })
const mostly = (fitting) => fc.oneof({ weight: 9, arbitrary: fitting }, { weight: 1, arbitrary: junk })
const object = (fields) =>
  mostly(fc.record(Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, mostly(value)]))))
const sample = (arbitrary, numRuns = 5000) => fc.sample(arbitrary, { seed: SEED, numRuns })

test('no edit of a button, and no other key, makes one that counts', (t) => {
  const [buttons, others] = [1, 2].map((fill) => buttonsUnder(Buffer.alloc(32, fill)))
  const card = '0123456789abcdef'
  const { data } = buttons.make('confirm', card)
  t.alike(buttons.read(data), { verb: 'confirm', card })
  t.ok(Buffer.byteLength(data) <= 64)
  const inserted = fc.oneof(anyText, fc.constantFrom(...'0af.A \n', '', 'approve', 'deny'))
  const edits = sample(fc.tuple(fc.nat(data.length), fc.nat(8), inserted)).map(
    ([at, length, text]) => data.slice(0, at) + text + data.slice(at + length),
  )
  const candidates = [...edits, ...sample(anyText), others.make('confirm', card).data]
  t.alike(
    candidates.filter((each) => each !== data && buttons.read(each)),
    [],
  )
})

test("ntfy's lines give text and a cursor that is safe in a URL, or nothing", (t) => {
  const event = fc.constantFrom('message', 'open', 'keepalive')
  const id = fc.oneof(anyText, fc.constantFrom('nFS3knfcQ1xe', 'a&poll=1', '../x'))
  const message = fc.oneof(anyText, fc.constant(FREEZE_COMMAND))
  const lines = sample(fc.oneof(anyText, object({ event, id, message }).map(JSON.stringify)))
  const answers = [...lines, '['.repeat(100_000)].flatMap((line) => ntfyAnswer(line) ?? [])
  t.ok(answers.length > 10)
  const isSound = ({ data, cursor }) =>
    typeof data === 'string' && data !== FREEZE_COMMAND && encodeURIComponent(cursor) === cursor
  t.ok(answers.every(isSound))
})

test("Telegram's updates count only from the paired chat", (t) => {
  const id = fc.constantFrom(PAIRED, PAIRED, 7, String(PAIRED))
  const from = object({ id, first_name: anyText })
  const chat = object({ id, type: fc.constantFrom('private', 'private', 'group') })
  const message = object({ from, chat, text: fc.oneof(anyText, fc.constant(FREEZE_COMMAND)) })
  const callback_query = object({ id: anyText, from, message, data: anyText })
  const updates = sample(fc.oneof(object({ message }), object({ callback_query })))
  const counted = updates.filter((update) => telegramAnswer(update, PAIRED))
  t.ok(counted.length > 10)
  const isPaired = ({ callback_query: tap, message = tap.message }) =>
    (tap ?? message).from.id === PAIRED &&
    message.chat.id === PAIRED &&
    (tap || message.text === FREEZE_COMMAND)
  t.ok(counted.every(isPaired))
})

test("whatever the daemon writes in a question stays inside the marks, and within a message's size", (t) => {
  const piece = fc.oneof(
    anyText,
    fc.constantFrom('»', '«', '\n', '\u202e'.repeat(300), '\ud800', '\u{e0041}'.repeat(200)),
  )
  const words = fc.array(piece, { maxLength: 4 }).map((pieces) => `FOREIGN${pieces.join('FOREIGN')}`)
  for (const text of sample(words, 300)) {
    const near = { kind: 'confusable', value: text, name: text }
    const origin = { label: 'untrusted', near: [near], source: { server: text, tool: text, excerpt: text } }
    const { pages } = pagesOf({
      id: 'call-1',
      kind: 'call',
      agent: text,
      summary: text,
      recipient: text,
      violations: [{ rule: text, message: text, near }],
      evidence: { origins: { [text]: origin } },
      call: { server: text, tool: text, args: { [text]: text } },
    })
    const isUnsafe = (page) =>
      Buffer.byteLength(page) > 2600 ||
      /FOREIGN|[«»]/.test(page.replace(QUOTATION, '')) ||
      /[\u202e\p{Cs}]/u.test(page)
    if (pages.some(isUnsafe)) t.fail(JSON.stringify(text))
  }
  const padded = { id: 'call-1', kind: 'call', agent: '', summary: '', violations: [] }
  const call = { server: '', tool: '', args: { command: `ls${' '.repeat(50_000)}; rm -r ~` } }
  t.ok(pagesOf({ ...padded, call }).pages[0].includes('ls ; rm -r ~'), 'padding hides nothing')
  t.absent(pagesOf({ ...padded, call: { ...call, args: 'x'.repeat(50_000) } }).whole)
})
