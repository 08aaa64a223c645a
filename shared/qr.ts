import { encode } from 'uqr'

/** A QR code as the `d` of an SVG path, on a square of `size` units that includes its quiet zone. */
export function qrPath(text: string): { path: string; size: number } {
  const { data, size } = encode(text, { ecc: 'M', border: 4 })
  const path = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ''))).join('')
  return { path, size }
}

export function qrSvg(text: string): string {
  const { path, size } = qrPath(text)
  const square = `viewBox="0 0 ${size} ${size}" shape-rendering="crispEdges"`
  return `<svg xmlns="http://www.w3.org/2000/svg" ${square}><rect width="100%" height="100%" fill="#fff"/><path d="${path}"/></svg>\n`
}
