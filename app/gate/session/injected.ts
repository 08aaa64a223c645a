/** Clients wrap what they submit by themselves in a tag, such as `<task-notification>` for a subagent's result. */
const ENVELOPE =
  /^\s*<[a-z][\w-]*[\s>]|<\/?(?:[a-z]+[-_]){1,3}(?:notification|message|reminder|stdout|stderr|output|result|event)s?[\s>]/i
const LEAD_IN =
  /^\s*(?:\[system\b|this session is being continued from|another \w+ session sent a message|stop hook feedback)/i

/**
 * Whether a client's prompt hook was given words that the user did not type. All of such a message is untrusted,
 * because the text inside a tag can close the tag.
 */
export const isInjected = (prompt: string): boolean => ENVELOPE.test(prompt) || LEAD_IN.test(prompt)
