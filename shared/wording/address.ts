// How far an address for receiving can be trusted.
export const PROVED = 'Proved from your own keys.'

export const CONTRADICTED =
  'What answers on the socket names another address. Use only the one shown here, and do not trust that daemon.'

export const BY_INVOICE =
  'None: it receives by invoice. On Lightning, use lightning_invoice or `purser lightning invoice`.'
