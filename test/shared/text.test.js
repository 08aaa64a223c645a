import test from 'brittle'
import { spelled, visible } from '../../shared/wording/text.ts'

test('ordinary emoji and scripts read normally', (t) => {
  for (const text of [
    '\u26a0\ufe0f Low balance',
    '\u{1f469}\u200d\u{1f4bb} \u{1f469}\u{1f3fd}\u200d\u{1f4bb} \u{1f3f3}\ufe0f\u200d\u{1f308} 1\ufe0f\u20e3',
    '\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}',
    'می\u200cخواهم',
    'क्\u200dष',
    'สวัสดี\u200bครับ',
  ]) {
    t.is(visible(text), text)
    t.not(spelled(text), text)
  }
})

test('an invisible character anywhere else is spelled out, and so is each one in an address', (t) => {
  for (const text of [
    'pay\u200cpal',
    '1\u200d000',
    '1\ufe0f000',
    'a\u202eb',
    '\u{1f469}\u200d0x70',
    'می\u200cخواهم@mail.example',
    'https://می\u200cخواهم.example',
    '\u{1f3f4}\u{e0070}\u{e0061}\u{e0079}\u{e007f}',
  ])
    t.is(visible(text), spelled(text))
  t.is(visible('\u26a0\ufe0f\ufe0f'), '\u26a0\ufe0f\\u{fe0f}')
  t.is(visible('ی\u200c\u200cخ'), 'ی\u200c\\u{200c}خ')
})
