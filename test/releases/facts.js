import * as v from 'valibot'

/** What a home holds that neither time nor a later release may change. */
export async function factsOf({ call, wallet, tool, link }) {
  const { sealed } = await wallet('sealed', {})
  const { entries } = await call('purser/ledger', { limit: 1000 })
  const { messages } = await link.request('companion/history', { limit: 10 })
  const { strategies } = await tool('get_active_strategies', {}, v.any())
  const { agents } = await wallet('agents', {})
  const { receipts } = await wallet('invoices/receipts', { limit: 10 })
  const { invoices } = await tool('invoice_status', {}, v.any())
  const { phones = [] } = await wallet('state', {})
  const batch = await tool('proposal_status', { idempotencyKey: 'payroll 1' }, v.any()).catch(() => undefined)
  const facts = {
    address: (await tool('wallet_address', { chain: 'ethereum' }, v.any())).address,
    policy: [sealed.version, sealed.text],
    agents: agents.map(({ name }) => name),
    messages: messages.map(({ from, text }) => `${from}: ${text}`),
    strategies: strategies.map(({ name }) => name),
    ledger: entries.reverse().map(({ number, type, summary }) => `${number} ${type}: ${summary}`),
    // From 0.2.0 on.
    tasks: agents.map(({ budget, tools, endsAt }) => ({ budget, tools, endsAt })),
    contacts: (await tool('list_contacts', {}, v.any())).contacts,
    batch: batch?.payments.map(({ status, txHash, reference }) => [status, txHash, reference]),
    invoices: invoices.map(({ reference, status, received, uri }) => ({ reference, status, received, uri })),
    receipts: receipts.map(({ amount, txHash, invoice, label }) => ({ amount, txHash, invoice, label })),
    phones: phones.map(({ name, relay, upTo }) => ({ name, relay, upTo })),
  }
  return JSON.parse(JSON.stringify(facts))
}
