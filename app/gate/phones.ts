// Has the isolate show the gate's questions on the owner's phones, and takes the answers from it.
import { hasCode, messageOf } from '../../shared/errors.ts'
import { GateQuestion } from '../../shared/phone/api.ts'
import { parse } from '../../shared/schema.ts'
import type { Host } from '../daemon/feature.ts'
import type { Service } from './service.ts'

const CHANGES_PHONES = /^(phone\.(?!answered)|wallet\.unlocked)/
const CHANGES_QUESTIONS = /^(approval\.|phone\.answered)/

/** `ifUsed` gives the gate's service, in a home that has ever had a gate. */
export function askPhones(host: Host, ifUsed: () => Promise<Service | undefined>): void {
  let hasPhones: boolean | undefined
  let latest = Promise.resolve()
  let queued = false

  async function exchange(): Promise<void> {
    queued = false
    if (hasPhones === undefined) {
      const { locked, phones } = await host.wallet('state', {})
      hasPhones = !locked && phones !== undefined
    }
    if (!hasPhones) return
    const service = await ifUsed()
    const questions = ((await service?.desk.list()) ?? []).map((each) => parse(GateQuestion, each))
    const { answers } = await host.wallet('phone/gate', { questions })
    for (const answer of answers) service?.takeAnswer(answer)
  }

  function schedule(): void {
    if (queued) return
    queued = true
    latest = latest.then(exchange).catch((error) => {
      if (!hasCode(error, 'locked', 'connection_lost')) host.log(messageOf(error))
    })
  }

  host.events.subscribe(({ type }) => {
    if (CHANGES_PHONES.test(type)) {
      latest = latest.then(() => {
        hasPhones = undefined
      })
      queued = false
    } else if (!CHANGES_QUESTIONS.test(type)) return
    schedule()
  })
  schedule()
}
