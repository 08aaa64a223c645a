import type { Change } from '../../shared/policy/diff.ts'
import { green, indent, type Line, red, table, yellow } from './output.ts'

const COLOURS = { looser: red, tighter: green, changed: yellow, 'no effect': yellow }

export const warningLines = (warnings: string[]): Line[] => warnings.map((text) => [red('Warning: '), text])

export function changeLines(changes: Change[]): Line[] {
  return indent(table(changes.map(({ effect, text }) => [COLOURS[effect](effect), text])))
}
