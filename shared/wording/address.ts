// How far an address for receiving can be trusted.
export const PROVED = 'Proved from your own keys.'

export const CONTRADICTED =
  'What answers on the socket names another address. Use only the one shown here, and do not trust that daemon.'
