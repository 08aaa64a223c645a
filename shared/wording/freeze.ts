import type { Mode } from '../config/gate.ts'

/** Exactly what a freeze stops. */
export function describeFreeze(mode: Mode | undefined): string {
  const others =
    mode === 'enforce'
      ? 'and the gate stops payments by the servers behind it'
      : "but other servers' payments stop only where a gate is in enforce mode"
  return `Frozen. Agents can spend nothing from the wallet, ${others}.`
}
