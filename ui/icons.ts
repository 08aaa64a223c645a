import { html } from './html.ts'

const ring = (x: number, y: number, r: number): string =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`
const CIRCLE = ring(12, 12, 9)
const SHIELD = 'M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5c-4.5-1.5-7.5-5-7.5-9.5V6z'

/** Strokes on a 24 by 24 grid. */
const PATHS = {
  activity: 'M3 12h4l3-8l4 16l3-8h4',
  agent: 'M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3zM12 8V4M9 13v2M15 13v2',
  alert: 'M12 4l9 16H3zM12 10v4M12 17v.01',
  block: `${CIRCLE}M5.7 5.7l12.6 12.6`,
  chart: 'M4 4v16h16M8 15l4-5l3 3l5-6',
  chat: 'M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  clock: `${CIRCLE}M12 7v5l3 2`,
  copy: 'M9 9h11v11H9zM15 5V4H4v11h1',
  device: 'M5 5h14v11H5zM2 19h20',
  down: 'M12 5v14M6 13l6 6l6-6',
  download: 'M12 4v11M7 11l5 5l5-5M5 20h14',
  edit: 'M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4',
  eye: `M2 12c2.5-4.5 6-7 10-7s7.5 2.5 10 7c-2.5 4.5-6 7-10 7s-7.5-2.5-10-7z${ring(12, 12, 3)}`,
  freeze: 'M12 2v20M3.3 7l17.4 10M3.3 17L20.7 7M9 4l3 2.5L15 4M9 20l3-2.5l3 2.5',
  globe: `${CIRCLE}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  home: 'M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z',
  inbox: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  info: `${CIRCLE}M12 11v5M12 8v.01`,
  key: `${ring(8, 15, 4)}M11 12l9-9M16 7l3 3`,
  lock: 'M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3',
  market:
    'M4 9l1.5-5h13L20 9a2.67 2.67 0 0 1-5.33 0a2.67 2.67 0 0 1-5.34 0A2.67 2.67 0 0 1 4 9zM5 12v8h14v-8M10 20v-5h4v5',
  phone: 'M9 3h6a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H9a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM11 18h2',
  plus: 'M12 5v14M5 12h14',
  search: `${ring(11, 11, 7)}M16 16l5 5`,
  server: 'M4 4h16v7H4zM4 13h16v7H4zM8 7.5v.01M8 16.5v.01',
  settings: `M4 7h9M19 7h1M4 17h1M11 17h9${ring(16, 7, 3)}${ring(8, 17, 3)}`,
  shield: `${SHIELD}M9 12l2.2 2.2L15 10`,
  swap: 'M4 8h15M15 4l4 4l-4 4M20 16H5M9 12l-4 4l4 4',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  unlock: 'M5 11h14v9H5zM8 11V8a4 4 0 0 1 7.7-1.5',
  up: 'M7 17L17 7M8 7h9v9',
  wallet: 'M4 7v11a2 2 0 0 0 2 2h14V9H6a2 2 0 0 1 0-4h11M16 14.5v.01',
  x: 'M6 6l12 12M18 6L6 18',
}
export type IconName = keyof typeof PATHS

export const icon = (name: IconName) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`
