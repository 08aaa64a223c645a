import { InvalidArgumentError } from 'commander'
import { markOf } from '../../shared/config/network.ts'
import type { Unlocked } from '../../shared/messages/secret-api.ts'
import { unlock } from '../owner/unlock.ts'
import { type Define, examples, homeOf } from './command.ts'
import { showMark } from './network.ts'
import { fields, green, indent, type Line, red, report, timeOf, yellow } from './output.ts'
import { secretsOf } from './secrets.ts'

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 }
const MAX_DAYS = 365

function parseDuration(input: string): number {
  const text = input.toLowerCase().replace(/\s/g, '')
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)([smhd])/gy)]
  const seconds = Math.round(
    parts.reduce((sum, [, number, unit = '']) => sum + Number(number) * (UNIT_SECONDS[unit] ?? 0), 0),
  )
  if (parts.map(([part]) => part).join('') === text && seconds >= 1 && seconds <= MAX_DAYS * 86_400)
    return seconds
  throw new InvalidArgumentError(
    `Give a time from 1s to ${MAX_DAYS}d with its unit, such as 30m, 8h or 1h30m.`,
  )
}

/** The policy's version and date and the devices are shown since only the owner can notice that they have gone back. */
export function unlockedLines({
  locksAt,
  policyVersion,
  sealedAt,
  address,
  frozenReason,
  devices,
  chains,
  suspended = [],
}: Unlocked): Line[] {
  return [
    green(`Unlocked until ${locksAt === undefined ? 'it is locked' : timeOf(locksAt)}.`),
    ...indent(
      fields([
        [
          'Policy',
          sealedAt === undefined ? undefined : `version ${policyVersion}, sealed ${timeOf(sealedAt)}`,
        ],
        ['EVM address', address],
        ...devices.map(({ id, name, pairedAt }): [string, Line] => [
          'Device',
          `${name} (${id}), paired ${timeOf(pairedAt)}`,
        ]),
        ...chains.flatMap(({ name, gap }): [string, Line][] =>
          gap
            ? [
                [
                  'Unread',
                  [
                    yellow(`No node serves blocks ${gap.from} to ${gap.to} of ${name}, so x402 waits.`),
                    ` See \`purser accept-gap ${name}\`.`,
                  ],
                ],
              ]
            : [],
        ),
        [
          'Suspended',
          suspended.length > 0
            ? [
                yellow(suspended.map(({ kind, name }) => `${kind} ${name}`).join(', ')),
                '. See `purser reinstate`.',
              ]
            : undefined,
        ],
        ['Frozen', frozenReason && [red(frozenReason), ' Lift it with `purser unfreeze`.']],
      ]),
    ),
  ]
}

const define: Define = (command) => {
  command
    .option('--for <time>', 'lock again after this long, such as 30m or 8h', parseDuration)
    .addHelpText('after', examples('unlock', 'unlock --for 8h'))
    .action(async (options: { for?: number }) => {
      const { unlocked } = await unlock(homeOf(command), await secretsOf(command).owner(), {
        seconds: options.for,
      })
      showMark(command, markOf(unlocked))
      report(command, unlocked, unlockedLines(unlocked))
    })
}
export default define
