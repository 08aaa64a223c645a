import { ensureDaemon } from '../../app/daemon/client.ts'
import { openInvite } from '../../app/features/pairing/invite.ts'
import { joinInvite } from '../../app/features/pairing/join.ts'
import { ownerKeys } from '../../app/owner/keys.ts'
import { sharedKeys } from './keys.js'
import { emptyHome, purser } from './purser.js'

export const DEVICE_PASSPHRASE = 'what opens the laptop'

/** The keys of a device's new passphrase. */
export const joiningKeys = () => sharedKeys(DEVICE_PASSPHRASE)

/** Pairs an empty home with a wallet whose config names a local DHT. */
export async function pairDevice(t, wallet, name = 'Laptop', terms = { unlocks: true }) {
  const home = emptyHome(t)
  const invite = await openInvite(wallet.home, wallet.keys)
  const joining = await joinInvite(home, invite.invite, await joiningKeys(), name)
  const [device] = await Promise.all([(await invite.joined).accept(terms), joining.accept()])
  await Promise.all([joining.close(), invite.close()])
  return {
    home,
    device,
    keys: await ownerKeys(home, DEVICE_PASSPHRASE),
    async connect(handle) {
      const daemon = await ensureDaemon(home, handle)
      t.teardown(daemon.link.close)
      return daemon
    },
    cli: (args, options) =>
      purser(['--home', home.dir, ...args], { input: `${DEVICE_PASSPHRASE}\n`, ...options }),
  }
}
