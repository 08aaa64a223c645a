// Preloaded through NODE_OPTIONS: moves a daemon's clock by the milliseconds in HOME/clock-offset.
import { readFileSync } from 'node:fs'

if (process.argv[1]?.endsWith('daemon.js')) {
  const realNow = Date.now
  Date.now = () => realNow() + Number(readFileSync(`${process.argv[2]}/clock-offset`, 'utf8'))
}
