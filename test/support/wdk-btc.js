// Lets Node load WDK's Bitcoin wallet, in a dynamic import that comes after this one.
import { register } from 'node:module'

// WDK imports @noble/hashes without declaring it, by the paths of version 1.
const hook = `export const resolve = (name, context, next) =>
  next(context.parentURL?.includes('wdk-wallet-btc/src') && name.startsWith('@noble/') ? name + '.js' : name, context)`
register(`data:text/javascript,${encodeURIComponent(hook)}`)
