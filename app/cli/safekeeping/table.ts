import type { CommandTable } from '../command.ts'

export const safekeepingCommands: CommandTable = {
  backup: { summary: 'write the whole home to one encrypted file', load: () => import('./backup.ts') },
  restore: { summary: 'unpack a backup into an empty home', load: () => import('./restore.ts') },
  reinstate: {
    summary: 'trust devices, agents and strategies again after a restore',
    load: () => import('./reinstate.ts'),
  },
  'accept-gap': {
    summary: 'go on though no node serves some old blocks',
    load: () => import('./accept-gap.ts'),
  },
  sweep: { summary: 'move everything to another wallet', load: () => import('./sweep.ts') },
}
