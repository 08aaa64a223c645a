import { type TemplateResult, html as template } from 'lit'
import { visible } from '../shared/wording/text.ts'

const PROPERTY = /\s\.\w+=$/

function shown(value: unknown): unknown {
  if (typeof value === 'string') return visible(value)
  return Array.isArray(value) ? value.map(shown) : value
}

/**
 * Lit's `html`, in which every string also has its invisible and direction-changing characters spelled
 * out. `false` shows nothing, so `${test && html`…`}` works. A property such as `.value` is left as it is.
 */
export function html(strings: TemplateStringsArray, ...values: unknown[]): TemplateResult {
  const safe = values.map((value, at) => {
    const before = strings[at] ?? ''
    if (before.endsWith('=')) return PROPERTY.test(before) ? value : shown(value)
    return value === false ? undefined : shown(value)
  })
  return template(strings, ...safe)
}

/** Text that keeps its line breaks, inside an element with `white-space: pre-wrap`. */
export function lines(text: string): TemplateResult {
  return template`${text
    .split(/\r?\n/)
    .map((line) => visible(line.replaceAll('\t', '    ')))
    .join('\n')}`
}
