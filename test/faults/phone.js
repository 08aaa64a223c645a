// An owner away from the desk, who knows only what the cards on a real ntfy server say.
import { sleep } from '../../shared/time.ts'
import { startNtfy } from '../phone/relays.js'
import { PASSPHRASE, purser, recipient } from '../support/purser.js'

const RELAY = { up: 90, down: 6, 'rate-limited': 4 }
/** An owner who hears nothing for this long taps again. */
const IMPATIENCE_MS = 5000
const NOTICE = 'the notice of a flood'

export async function startPhone(world) {
  const dice = world.dice('phone')
  const phone = await startNtfy(world.t)
  /** By request, the button that answers its latest card. */
  const answers = new Map()
  /** Buttons that must do nothing any more: those of cards whose outcome the phone has been told. */
  const usedUp = []
  let lastRead
  let pages = ''

  function read({ text: page, buttons }) {
    pages = /\([2-9] of \d\)\n/.test(page) ? pages + page : page
    const id = /\nID: (\S+)$/.exec(pages)?.[1]
    if (buttons['Show next']) answers.set(NOTICE, { button: buttons['Show next'], calmTaps: 0, dueAt: 0 })
    if (buttons.Deny) {
      const order = world.traffic.invoice(/«Invoice (\d+)»/.exec(pages)?.[1])
      const known = answers.get(id)?.all.some(({ data }) => data === buttons.Deny.data)
      if (!order?.kind.onPhone || known) return
      const isRepeat = /same amount to the same recipient/.test(pages)
      const approves = buttons.Approve && world.traffic.approves(id, isRepeat)
      const all = [buttons.Deny, buttons.Approve ?? []].flat()
      answers.set(id, { button: approves ? buttons.Approve : buttons.Deny, all, dueAt: 0 })
    } else if (answers.has(id)) {
      usedUp.push(...answers.get(id).all)
      answers.delete(id)
    }
  }

  async function look(eagerness) {
    for (const message of await phone.messages(lastRead)) {
      lastRead = message.raw.id
      read(message)
    }
    const due = [...answers.values()].filter(({ dueAt }) => dueAt <= performance.now())
    for (const answer of due.filter(() => dice.chance(eagerness))) {
      world.count(answer.dueAt > 0 ? 'taps repeated' : `taps on ${answer.button.label}`)
      answer.dueAt = performance.now() + IMPATIENCE_MS
      await phone.tap(answer.button)
      if (answer === answers.get(NOTICE) && !world.stormy && ++answer.calmTaps > 1) answers.delete(NOTICE)
      if (world.stormy) sleep(dice.between(0, 50)).then(() => world.passing('phone'))
    }
    if (usedUp.length > 0 && dice.chance(0.05)) {
      await phone.tap(dice.pick(usedUp.slice(-8)))
      world.count('taps on an old card')
    }
  }

  const asked = { tool: 'propose_payment', asks: true, onPhone: true }
  return {
    config: {},
    sendsTo: 'phone',
    kinds: {
      'payment asked on the phone': {
        ...asked,
        weight: 3,
        args: () => ({ symbol: 'USDT', chain: dice.pick(world.chains).name, to: recipient(10) }),
      },
    },
    async prepare(_owner, round) {
      const cli = (args) => purser(['--home', world.home.dir, ...args], { input: `${PASSPHRASE}\n` })
      if (round === 0) await phone.add({ cli }, '--up-to', '1000000')
    },
    async storm() {
      const mode = dice.weighted(RELAY)
      if (mode !== 'up') world.count(`relay ${mode}`)
      phone.front.set(mode)
      await look(0.5)
    },
    whileDown: () => look(0.5),
    async calm() {
      phone.front.set('up')
      await look(1)
    },
  }
}
