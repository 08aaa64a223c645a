// Runs the alto bundler as a child of `startAlto`. Left alone, alto listens on every interface.
import { Server } from 'node:net'

const { listen } = Server.prototype
Server.prototype.listen = function listenOnLoopback() {
  return listen.call(this, 0, '127.0.0.1', () => process.send(this.address()))
}
// A parent that is killed cannot stop its children.
process.on('disconnect', () => process.exit())

await import(new URL('../../../node_modules/@pimlico/alto/esm/cli/alto.js', import.meta.url))
