import { EventEmitter } from 'node:events'
import test from 'brittle'
import { createNotifier } from '../../../app/desktop/notices.ts'
import { eventually } from '../../support/purser.js'

const waiting = (...ids) => ids.map((id) => ({ id, summary: `Pay\u202e ${id}` }))

/** `fate` is the event with which the system answers `show()`, if any. */
function desktopWhere(fate, { isInFront = false, isSupported = true } = {}) {
  const [notices, opened] = [[], []]
  function notice(content) {
    const made = Object.assign(new EventEmitter(), content, {
      show: () => fate && made.emit(fate),
      close: () => Object.assign(made, { isClosed: true }),
    })
    notices.push(made)
    return made
  }
  const desktop = {
    notice: isSupported ? notice : () => {},
    isInFront: () => isInFront,
    open: (focus) => opened.push(focus),
  }
  return { notices, opened, tell: createNotifier(desktop, 10) }
}

test('each new approval gets one notice, which replaces the last and opens the app', (t) => {
  const { notices, opened, tell } = desktopWhere('show')
  for (const ids of [['a'], ['a'], ['a', 'b', 'c'], ['c'], []]) tell(waiting(...ids))
  t.alike(
    notices.map(({ title, isClosed }) => [title, isClosed]),
    [
      ['Pay\\u{202e} a', true],
      ['Pay\\u{202e} c', undefined],
    ],
  )
  notices[1].emit('click')
  t.alike(opened, [true])
})

test('a window that is in front needs no notice', (t) => {
  const { notices, tell } = desktopWhere('show', { isInFront: true })
  tell(waiting('a'))
  t.alike(notices, [])
})

test('where a notice fails, stays unshown or cannot be made, the window opens without the focus', async (t) => {
  for (const { opened, tell } of [
    desktopWhere('failed'),
    desktopWhere(),
    desktopWhere('show', { isSupported: false }),
  ]) {
    tell(waiting('a'))
    await eventually(() => opened.length > 0)
    t.alike(opened, [false])
  }
})
