import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'

/** Stops the wallet and copies its home. What it returns stops it again, and puts the copy back. */
export async function copyHome(t, { home: { dir }, stop }) {
  const copy = `${dir}-copy`
  await stop()
  cpSync(dir, copy, { recursive: true, filter: (path) => !path.endsWith('.sock') })
  t.teardown(() => rmSync(copy, { recursive: true }))
  return async () => {
    await stop()
    rmSync(dir, { recursive: true })
    cpSync(copy, dir, { recursive: true })
  }
}

/** Stops the wallet, keeps a copy of its journal at `keepAs`, and puts the copy at `restore` in its place. */
export async function swapJournal(wallet, keepAs, restore) {
  const [journal, length] = ['journal', 'journal.length'].map((name) => join(wallet.home.dir, name))
  await wallet.stop()
  if (keepAs) cpSync(journal, keepAs, { recursive: true })
  if (restore) for (const path of [journal, length]) rmSync(path, { recursive: true })
  if (restore) cpSync(restore, journal, { recursive: true })
}

/** Whether a retry waits for the owner, with a question that names the transaction which the journal lacks. */
export const isAskedAsLost = ({ status, violations }, { txHash }) =>
  status === 'pending_approval' &&
  violations.some(({ rule, message }) => rule === 'lost_spend' && message.includes(txHash))

/**
 * Two copies of the journal use one nonce: one for `pay`, which `losing` keeps from getting out of `proxy`, and
 * the other in `approveCard`. It leaves the first in place, locked, and returns the card that still waits there.
 */
export async function reviveOverLostNonce(wallet, { proxy, losing, pay, approveCard }) {
  const [waiting, lost] = ['waiting', 'lost'].map((name) => join(wallet.home.dir, name))
  const [shown] = await wallet.approvals()
  await swapJournal(wallet, waiting)
  proxy.intercept = losing
  await wallet.unlock()
  await pay()
  await swapJournal(wallet, lost, waiting)
  proxy.intercept = undefined
  await wallet.unlock()
  await approveCard()
  await swapJournal(wallet, undefined, lost)
  return shown
}
