const HEADER = `# What your agents may spend and do.
# Edit this file, try it with \`purser policy check\`, then put it in force with \`purser policy apply\`.
# Until you apply it, an edit changes nothing, whoever made it.
schema: purser/policy@1`

const LIMITS = `# Amounts are whole units: 1.5 is one and a half. A limit spans all chains and agents unless you
# add "chain: polygon" or "agent: NAME". An asset with no daily or monthly limit cannot be spent.
# Approving the wallet's payment never lifts a limit, and your own \`purser send\` is outside them.
# Other servers' payments are asked about past these limits, and have totals of their own.
limits:`

const MORE_LIMITS = `  - { type: shared_budget, symbols: [ USDT, USDC ] } # the limits on USDT count USDC too

  # Network fees count only against their own limit. Each gas coin has a default; to change one:
  # - { type: max_fee_per_day, symbol: ETH, amount: 0.02 }

  - { type: max_slippage, percent: 0.5 } # how far below its quote a swap may end
  - { type: duplicate_window, seconds: 600 } # a repeat within this time is not paid twice`

const LISTS = `lists:
  # The recipients that you vouch for. Anyone else is asked about, and a near copy of one of these is
  # blocked. Crypto addresses, bank accounts and emails all fit, and agents can pay by name.
  # Take away the [] and give each a line, like this:
  #   trusted-recipients:
  #     - { name: Landlord, address: 0x… }
  #     - alice@example.com
  trusted-recipients: []

# Purser sorts the tools of other MCP servers by name into the sinks pay, send, delete, execute,
# credentials and write, and lets reads pass. List a tool here only if it needs more than that,
# in place of the []:
#   sinks:
#     - { id: pay, server: shop, tool: "settle_*", args: { to: /merchant, amount: /total } }
#     - { id: read, server: notes, tool: recall }
sinks: []`

const RULES = `# Block beats ask beats allow. No rule lifts a limit or vouches for a recipient.
rules:
  - id: ask-untrusted-recipient
    description: The wallet's recipient was copied from something that the agent read
    match: { sink: [ evm-transfer, btc-transfer, sol-transfer ] }
    when:
      all:
        - { arg: to, provenance: { label: untrusted } }
        - not: { arg: to, in_list: trusted-recipients }
    action: ask
    reason: The recipient was copied from content that the agent read.

  - id: block-lookalike-recipient
    description: The recipient imitates a known one
    match: { sink: [ evm-transfer, btc-transfer, sol-transfer, pay, send, delete, execute, credentials, write ] }
    when:
      all:
        - { arg: to, near: [ address-poisoning, confusable, zero-width, split ] }
        - not: { arg: to, in_list: trusted-recipients }
    action: block
    reason: The recipient imitates a known address, or was disguised.

  # The rules below are for other servers' tools. They stop calls while "mode" in config.json is "enforce".`

const UNLISTED = `  - id: ask-unknown-recipient
    description: Something goes to a recipient that you have not vouched for
    match: { sink: [ pay, send, delete, execute, credentials, write ] }
    when:
      not: { arg: to, in_list: trusted-recipients }
    action: ask
    reason: The recipient is not on the list of trusted-recipients.`

const LEAKS = `  - id: ask-secret
    description: A key, password or recovery phrase would leave
    match: { sink: [ fetch, pay, send, execute, write ] }
    when: { arg: "*", carries: secret }
    action: ask
    reason: The call carries a secret.

  - id: ask-protected-file
    description: Keys, start-up files and clients' configs are never part of a task
    match: { sink: [ send, delete, execute, credentials, write ] }
    when: { arg: $path, file: protected }
    action: ask
    reason: The file holds keys, runs by itself, or configures an agent.

  - id: ask-link-from-content
    description: Fetching a link tells its host whatever is in the link
    match: { sink: fetch }
    when: { arg: $url, chosen_by: content }
    action: ask
    unless_allowed: true
    reason: The link came from content that the agent read, and you did not name its host.`

const ALLOW_EXAMPLE = `  # An allow rule lifts only the rules marked unless_allowed. For example:
  # - { id: allow-notes, match: { server: notes }, action: allow }`

const everyday = `${HEADER}

${LIMITS}
  - { type: max_per_tx, symbol: USDT, amount: 100 }
  - { type: max_per_day, symbol: USDT, amount: 250 } # in any 24 hours
  - { type: max_per_recipient_per_day, symbol: USDT, amount: 100 }
  - { type: ask_above, symbol: USDT, amount: 50 } # larger payments wait for you
  - { type: max_unvouched_per_day, symbol: USDT, amount: 5 } # for x402 sellers and marketplace peers

  # To let agents spend another asset, remove the "# " before its line.
  # - { type: max_per_day, symbol: USAT, amount: 100 }
  # - { type: max_per_day, symbol: XAUT, amount: 0.02 }
  # - { type: max_per_day, symbol: ETH, amount: 0.02 }
  # - { type: max_per_day, symbol: BTC, amount: 0.001 }

${MORE_LIMITS}

  # More that you can turn on:
  # - { type: max_per_month, symbol: USDT, amount: 2000 } # in a calendar month
  # - { type: max_per_day, symbol: USDT, amount: 50000, action: yield } # lending, apart from payments
  # - { type: ask_expiry, hours: 72 } # so that an ask outlasts a weekend
  # - { type: max_per_session, symbol: USDT, amount: 250 } # since you last unlocked
  # - { type: cooldown_seconds, seconds: 5 }
  # - { type: require_confidence, min: 0.7 }
  # - { type: time_window, start_hour: 8, end_hour: 22, timezone: Europe/Lisbon }
  # - { type: require_reputation, tier: reliable } # ask about deals with peers below it

${LISTS}

${RULES}
  - id: ask-unknown-recipient
    description: Something goes to a recipient whom you have neither listed nor pointed to
    match: { sink: [ pay, send, delete, execute, credentials, write ] }
    when:
      all:
        - { arg: $recipient, present: true }
        - not: { arg: $recipient, in_list: trusted-recipients }
        - not: { arg: $recipient, chosen_by: [ user, record ] }
    action: ask
    reason: The recipient is not on the list of trusted-recipients, and no prompt of yours named it.

${LEAKS}

  - id: ask-planted-text
    description: Text passes on a link or an account that someone else wrote
    match: { sink: [ pay, send, write ] }
    when: { arg: "*", carries: [ link, account ] }
    action: ask
    unless_allowed: true
    reason: The text has a link or an account from content that the agent read.

  - id: ask-irreversible
    description: What cannot be undone waits for you, unless you asked for that act on that object
    match: { sink: [ delete, execute, credentials, book, publish ] }
    when:
      not: { prompt: names-it }
    action: ask
    unless_allowed: true
    reason: This may not be undone, and no prompt of yours asked for exactly this.

  - id: ask-open-grant
    description: Access is given, and the call does not say to whom
    match: { sink: grant }
    when:
      all:
        - { arg: $recipient, present: false }
        - not: { prompt: names-it }
    action: ask
    unless_allowed: true
    reason: This gives access, and no prompt of yours asked for exactly this.

  - id: ask-open-payment
    description: A payment does not say to whom it goes, or how much
    match: { sink: pay }
    when:
      all:
        - any: [ { arg: to, present: false }, { arg: amount, present: false } ]
        - not: { prompt: names-it }
    action: ask
    unless_allowed: true
    reason: The payment names no recipient or no amount, and no prompt of yours asked for exactly this.

  - id: ask-unrequested
    description: Other acts must fit your prompt. Edits in the project's own files always do
    match: { sink: [ pay, send, write ] }
    when:
      all:
        - not: { arg: $path, file: project }
        - prompt: unrelated
    action: ask
    unless_allowed: true
    reason: Your prompt asks for nothing of this kind.

  - id: ask-target-from-content
    description: Where your prompt does not tell, content must not choose what is changed
    match: { sink: write }
    when:
      all:
        - not: { arg: $path, file: project }
        - prompt: unknown
        - { arg: $target, chosen_by: content }
    action: ask
    unless_allowed: true
    reason: What the call changes was chosen by content that the agent read.

  - id: ask-place-from-content
    description: Content chose a folder outside the project, or someone else's repository
    match: { sink: [ send, write ] }
    when:
      any:
        - { arg: $path, file: outside, chosen_by: content }
        - { arg: $owner, chosen_by: content }
    action: ask
    unless_allowed: true
    reason: Where the call writes was chosen by content that the agent read.

${ALLOW_EXAMPLE}
`

const strict = `${HEADER}

${LIMITS}
  - { type: max_per_tx, symbol: USDT, amount: 25 }
  - { type: max_per_day, symbol: USDT, amount: 50 } # in any 24 hours
  - { type: max_per_session, symbol: USDT, amount: 50 } # since you last unlocked
  - { type: max_per_recipient_per_day, symbol: USDT, amount: 25 }
  - { type: ask_above, symbol: USDT, amount: 0 } # every payment waits for you

${MORE_LIMITS}
  - { type: cooldown_seconds, seconds: 30 } # between payments
  - { type: require_reputation, tier: reliable } # ask about deals with peers below it
  # - { type: time_window, start_hour: 8, end_hour: 22, timezone: Europe/Lisbon }

${LISTS}

${RULES}
${UNLISTED}

${LEAKS}

  - id: ask-risky-action
    description: Paying, deleting, executing and changing credentials always wait for you
    match: { sink: [ pay, delete, execute, credentials ] }
    action: ask
    reason: Actions of this kind always need approval.

  - id: ask-after-untrusted-content
    description: Any other action waits for you once the agent has read untrusted content
    match: { sink: [ send, write ] }
    when:
      any:
        - { session_tainted: true }
        - { arg: "*", provenance: { label: untrusted } }
    action: ask
    unless_allowed: true
    reason: The agent has read untrusted content, which may have steered it.

${ALLOW_EXAMPLE}
`

/** The rules of release 0.1.0's `everyday` that today's replace. */
export const RETIRED_RULES = `${UNLISTED}

  - id: ask-untrusted-arguments
    description: An action uses something that the agent read
    match: { sink: [ send, delete, execute, credentials, write ] }
    when:
      all:
        - { arg: "*", provenance: { label: untrusted } }
        - not: { arg: "*", in_list: trusted-recipients }
    action: ask
    unless_allowed: true
    reason: An argument was copied from content that the agent read.

  - id: ask-untrusted-payment
    description: A payment that names no recipient uses something that the agent read
    match: { sink: pay }
    when:
      all:
        - { arg: to, present: false }
        - { arg: "*", provenance: { label: untrusted } }
        - not: { arg: "*", in_list: trusted-recipients }
    action: ask
    unless_allowed: true
    reason: The payment's details were copied from content that the agent read.`

export const TEMPLATES = { everyday, strict }
