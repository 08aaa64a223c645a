import { ENTRY_POINT } from '../../../shared/families/evm/gasless.ts'
import { startBundler } from '../gasless/bundler.js'

/** A bundler and a token paymaster on Base. */
export default async function gasless({ chains }) {
  const { url, paymaster, stop } = await startBundler(chains.find(({ name }) => name === 'base'))
  return {
    describe(description) {
      description.gasless = { chain: 'base', url, entryPoint: ENTRY_POINT, paymaster: paymaster.address }
    },
    stop,
  }
}
