import {
  describeAllowance,
  describeExposure,
  EXPOSURE,
  exposureOf,
} from '../../../shared/reserve/exposure.ts'
import type { DaemonCalls } from '../../daemon/client.ts'
import { type Finding, fail, ok, warn } from './finding.ts'

export async function reserve({ wallet }: DaemonCalls): Promise<Finding[]> {
  const [balances, { reserves }] = await Promise.all([wallet('balances', {}), wallet('reserves', {})])
  const findings = reserves.flatMap(({ chain, allowances, problem }) =>
    problem
      ? fail(problem, `Correct it in Safe's app, or run \`purser reserve remove ${chain}\`.`)
      : allowances.map((each) => {
          const text = `On ${chain}, ${describeAllowance(each, (at) => new Date(at).toLocaleString())}`
          return each.left === '0' ? warn(text, "Wait, or raise the limit in Safe's app.") : ok(text)
        }),
  )
  return [...findings, ok(`${EXPOSURE}: ${describeExposure(exposureOf(balances, reserves))}.`)]
}
