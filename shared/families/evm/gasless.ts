/** ERC-4337's EntryPoint v0.8, which has this address on every chain. */
export const ENTRY_POINT = '0x4337084D9E255Ff0702461CF8895CE9E3b5Ff108'

/**
 * Simple7702Account, from the authors of ERC-4337: the only code that the wallet delegates to. It has no
 * owner, storage or upgrade, and obeys nothing but the wallet's own key.
 */
export const DELEGATE = '0xe6Cae83BdE06E4c305530e199D7217f42808555B'
