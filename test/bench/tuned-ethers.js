// ethers sleeps 10 ms before each batch of calls, and WDK has no option for that. Importing this turns it off.
import { JsonRpcApiProvider } from 'ethers'

const { _getOption: usual } = JsonRpcApiProvider.prototype
JsonRpcApiProvider.prototype._getOption = function (key) {
  return key === 'batchStallTime' ? 0 : usual.call(this, key)
}
