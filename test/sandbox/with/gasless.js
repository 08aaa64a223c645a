import { ENTRY_POINT } from '../../../shared/families/evm/gasless.ts'
import { startBundler } from '../gasless/bundler.js'

/** A bundler and a token paymaster on Base, where every wallet may then pay its fees in USDC. */
export default async function gasless({ chains }) {
  const { url, paymaster, stop } = await startBundler(chains.find(({ name }) => name === 'base'))
  return {
    configure({ config }) {
      config.chains.base.gasless = url
    },
    describe(description) {
      description.gasless = { chain: 'base', url, entryPoint: ENTRY_POINT, paymaster: paymaster.address }
    },
    stop,
  }
}
