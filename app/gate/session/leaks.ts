import { secretsIn } from '../provenance/secret.ts'

const PLACEHOLDER = /example|placeholder|your[_-]|xxxx|dummy|changeme|redacted|\*\*\*/i
const CODE = /[(){}<>[\]]|^\$|^\w+\.\w+(?:\.\w+)+[,;]?$/
const ENCODED_RUN = /[\w+/-]{12,20000}/g
/** From this length chance does not repeat a secret, even without its punctuation or in a file of code. */
const DISTINCTIVE_LENGTH = 16

/** Redaction errs on the side of hiding. A question needs more: `password: string` gives nothing away. */
export function isPlausibleSecret(secret: string): boolean {
  if (secret.startsWith('-----BEGIN')) return true
  if (secret.length < 6 || PLACEHOLDER.test(secret) || CODE.test(secret)) return false
  return /\d/.test(secret) || /^[\w-]{20,}$|^(?:\S+\s+){11}/.test(secret) || /^\w+(?:-\w+){2}/.test(secret)
}

const squeezed = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '')

/** The text, and what it says once percent escapes, base64 and hex are undone. */
function decodings(text: string): string {
  const plain = text.replace(/%([0-7][\da-f])/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
  const decoded = (plain.match(ENCODED_RUN) ?? []).flatMap((run) => [
    // Other characters in front shift every byte.
    ...[0, 1, 2, 3].map((skipped) => Buffer.from(run.slice(skipped), 'base64').toString('latin1')),
    ...(run.match(/[\da-f]{12,}/gi) ?? []).map((digits) => Buffer.from(digits, 'hex').toString('latin1')),
  ])
  return [plain, ...decoded.filter((each) => /[ -~]{6}/.test(each))].join('\n')
}

/** Returns what tells whether a text has one of these secrets. */
export function watchFor(secrets: readonly string[], onlyDistinctive: boolean): (text: string) => boolean {
  const cores = secrets.map((secret) =>
    squeezed(secret.replace(/-----[A-Z ]+-----|\\n|^bearer /gi, '')).slice(0, 100),
  )
  const distinctive = cores.filter((core) => core.length >= DISTINCTIVE_LENGTH)
  const whole = onlyDistinctive ? [] : secrets.map((secret) => secret.replace(/[.,;]$/, ''))
  return (text) => {
    if (secrets.length === 0) return false
    const decoded = decodings(text)
    const letters = squeezed(decoded)
    return (
      distinctive.some((core) => letters.includes(core)) || whole.some((secret) => decoded.includes(secret))
    )
  }
}

/** Whether a text has something that its shape or its name shows to be a secret. A bare hash could be either. */
export function showsSecret(text: string): boolean {
  const decoded = decodings(text)
  return secretsIn(decoded).some(({ start, end }) => {
    const secret = decoded.slice(start, end)
    const isBareHash =
      /^(?:0x)?[\da-f]{64}$/i.test(secret) &&
      !/key|secret/i.test(decoded.slice(Math.max(0, start - 30), start))
    return !isBareHash && isPlausibleSecret(secret)
  })
}
