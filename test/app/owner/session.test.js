import test from 'brittle'
import { createHome } from '../../support/purser.js'

test("the owner's result stands though the wallet cannot be locked again", async (t) => {
  const wallet = await createHome(t)
  t.ok((await wallet.status()).locked)
  const result = await wallet.asOwner(async ({ daemon }) => {
    const { pids } = await daemon.call('purser/status', {})
    process.kill(pids.daemon, 'SIGKILL')
    return 'paid'
  })
  t.is(result, 'paid')
})
