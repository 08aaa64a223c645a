import { markOf } from '../../shared/config/network.ts'
import { parseDuration } from '../../shared/duration.ts'
import type { Unlocked } from '../../shared/messages/secret-api.ts'
import { unlock } from '../owner/unlock.ts'
import { type Define, examples, homeOf, readWith } from './command.ts'
import { showMark } from './network.ts'
import { fields, green, indent, type Line, red, report, timeOf, yellow } from './output.ts'
import { secretsOf } from './secrets.ts'

/** The policy's version and date and the devices are shown since only the owner can notice that they have gone back. */
export function unlockedLines({
  locksAt,
  policyVersion,
  sealedAt,
  address,
  frozenReason,
  devices,
  phones = [],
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
        ...phones.map(({ id, name, addedAt }): [string, Line] => [
          'Phone',
          `${name} (${id}), added ${timeOf(addedAt)}`,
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
    .option('--for <time>', 'lock again after this long, such as 30m or 8h', readWith(parseDuration))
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
