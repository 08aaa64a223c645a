import type { CommandTable } from '../command.ts'

export const contactCommands: CommandTable = {
  contacts: { summary: 'list, add or import trusted recipients', load: () => import('./contacts.ts') },
}
