import { setTimeout as sleep } from 'node:timers/promises'
import { dataSlice, Interface } from 'ethers'
import { PROTOCOLS } from '../../shared/families/evm/protocols.ts'
import { ENDPOINT, endpointArtifact, libraryArtifact, MESSAGE_LIBRARY } from './bridge.js'
import { contractAt } from './contract.js'

const POLL_MS = 200

// The layout is that of LayerZero's PacketV1Codec.
const decodePacket = (bytes) => ({
  bytes,
  origin: {
    nonce: BigInt(dataSlice(bytes, 1, 9)),
    srcEid: Number(dataSlice(bytes, 9, 13)),
    sender: dataSlice(bytes, 13, 45),
  },
  destination: Number(dataSlice(bytes, 45, 49)),
  receiver: dataSlice(bytes, 61, 81),
  guid: dataSlice(bytes, 81, 113),
  message: dataSlice(bytes, 113),
})

/**
 * Delivers bridge messages between local chains, as LayerZero's verifiers and executors do.
 * A message for a chain that is not among them never arrives. Without `t`, call `stop()`.
 */
export function startRelayer(t, chains) {
  const endpointAbi = endpointArtifact().abi
  const libraryAbi = libraryArtifact().abi
  const events = new Interface(endpointAbi)
  const topics = [events.getEvent('PacketSent').topicHash]
  const delivered = new Set()
  const readUpTo = new Map()
  let lastFailure
  let paused = false
  let stopped = false
  let round = Promise.resolve()

  async function deliver({ bytes, origin, destination, receiver, guid, message }) {
    const chain = chains.find(({ chainId }) => PROTOCOLS[chainId].bridge.endpointId === destination)
    if (!chain || delivered.has(guid)) return
    await contractAt(chain, MESSAGE_LIBRARY, libraryAbi).send('validatePacket', bytes)
    await contractAt(chain, ENDPOINT, endpointAbi).send('lzReceive', origin, receiver, guid, message, '0x')
    delivered.add(guid)
  }

  async function relayFrom(chain) {
    const fromBlock = readUpTo.get(chain) ?? '0x0'
    const toBlock = await chain.rpc('eth_blockNumber')
    // A reorg can leave the chain shorter than it was.
    const range = { fromBlock: Number(fromBlock) > Number(toBlock) ? '0x0' : fromBlock, toBlock }
    for (const log of await chain.rpc('eth_getLogs', { address: ENDPOINT, topics, ...range })) {
      await deliver(decodePacket(events.parseLog(log).args.encodedPayload))
    }
    readUpTo.set(chain, toBlock)
  }

  async function relayAll() {
    for (const chain of chains) {
      await relayFrom(chain).catch((error) => {
        if (error.message !== lastFailure) console.error(`Relaying from ${chain.name}: ${error.message}`)
        lastFailure = error.message
      })
    }
  }

  const loop = (async () => {
    while (!stopped) {
      if (!paused) round = relayAll()
      await round
      await sleep(POLL_MS)
    }
  })()

  const relayer = {
    /** Messages wait at their source until `resume()`. */
    async pause() {
      paused = true
      await round
    },
    /** Delivers what waits, while paused. */
    deliverNow: relayAll,
    resume() {
      paused = false
    },
    async stop() {
      stopped = true
      await loop
    },
  }
  t?.teardown(relayer.stop)
  return relayer
}
