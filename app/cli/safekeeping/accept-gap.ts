import { PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'
import { act } from '../../owner/actions.ts'
import { asOwner } from '../../owner/session.ts'
import { type Define, homeOf } from '../command.ts'
import { report, yellow } from '../output.ts'
import { confirm, preview } from '../prompt.ts'
import { secretsOf } from '../secrets.ts'

const define: Define = (command) => {
  command.argument('<chain>', 'as `purser doctor` names it').action(async (name: string) => {
    const accepted = await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
      const { chains } = await owner.daemon.wallet('state', {})
      const { name: chain = name, gap } = chains.find((each) => each.name === name.trim().toLowerCase()) ?? {}
      if (!gap)
        throw new PurserError('no_gap', `No blocks of ${quote(name)} are unread.`, 'See `purser doctor`.')
      preview(command, [
        yellow(`No node serves the logs of blocks ${gap.from} to ${gap.to} of ${chain}.`),
        'If this home was put back to an older copy, x402 payments in those blocks go uncounted.',
      ])
      await confirm(command, 'Go on without comparing them?')
      await act(owner, { type: 'accept-gap', chain, upTo: gap.to })
      return { chain, ...gap }
    })
    report(command, { accepted }, [`The gap on ${accepted.chain} is accepted.`])
  })
}
export default define
