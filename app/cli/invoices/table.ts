import type { CommandTable } from '../command.ts'

export const invoiceCommands: CommandTable = {
  invoice: { summary: 'bill someone, and see what is paid', load: () => import('./invoice.ts') },
  receipts: { summary: 'list what others sent, and match or label it', load: () => import('./receipts.ts') },
}
