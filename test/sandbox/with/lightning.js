import { PurserError } from '../../../shared/errors.ts'
import { MISSING, startLightning } from '../../lightning/nodes.js'
import { startSeller } from '../../lightning/seller.js'
import { purser } from '../../support/purser.js'

/** Two Lightning nodes on regtest. Every wallet is connected to one, and the other sells and is paid. */
export default async function lightning() {
  if (MISSING) throw new PurserError('usage', `There is ${MISSING}.`, 'Run those, or leave out lightning.')
  const { payee, connection, stop } = await startLightning()
  const seller = await startSeller(payee)
  return {
    configure({ config }) {
      config.x402 = {
        ...config.x402,
        allowPrivateHosts: [...(config.x402?.allowPrivateHosts ?? []), seller.host],
      }
    },
    async walletReady({ home, passphrase }) {
      const args = [
        '--home',
        home,
        'lightning',
        'connect',
        '--bitcoin-network',
        'regtest',
        '--passphrase-stdin',
      ]
      const { code, stderr } = await purser(args, { input: `${passphrase}\n${connection}\n` })
      if (code !== 0) throw new Error(stderr)
    },
    describe(description) {
      const { address, url, invoices } = seller
      description.lightning = { network: 'regtest', payee: payee.id, address, l402: url, invoices }
    },
    stop() {
      seller.close()
      return stop()
    },
  }
}
