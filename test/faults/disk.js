import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, readdirSync, rmSync, statfsSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { findHome } from '../../app/home/home.ts'

const ROOMY = 'size=2g'

const succeeds = (command, ...args) => spawnSync(command, args.map(String), { stdio: 'ignore' }).status === 0

/** Copies a home to a disk that can be filled. That takes root on Linux; elsewhere `fill` does nothing. */
export function moveToSmallDisk(t, { dir: original }) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-disk-'))
  const mounted = process.getuid?.() === 0 && succeeds('mount', '-t', 'tmpfs', '-o', ROOMY, 'tmpfs', dir)
  t.teardown(
    () => {
      if (mounted) succeeds('umount', '--lazy', dir)
      rmSync(dir, { recursive: true })
    },
    { order: 1 },
  )
  const home = findHome(join(dir, 'home'))
  cpSync(original, home.dir, { recursive: true })
  const resize = (option) => mounted && succeeds('mount', '-o', `remount,${option}`, dir)

  return {
    home,
    /** Leaves so many bytes free, and says whether it could. */
    fill(spare) {
      // tmpfs refuses a size below its use, which a write between the two steps makes it.
      for (let tries = 0; mounted && tries < 100; tries++) {
        const { blocks, bfree, bsize } = statfsSync(dir)
        if (resize(`size=${(blocks - bfree) * bsize + spare}`)) return true
      }
      return false
    },
    free: () => resize(ROOMY),
    /** Cuts the isolate's writing short, so many bytes past the end of the journal's write-ahead log. */
    tearWrite(pid, spare) {
      const db = join(home.dir, 'journal', 'db')
      const logs = readdirSync(db).filter((name) => name.endsWith('.log'))
      const size = statSync(join(db, logs.sort().at(-1)), { throwIfNoEntry: false })?.size ?? 0
      return succeeds('prlimit', `--pid=${pid}`, '--core=0', `--fsize=${size + spare}`)
    },
  }
}
