import crypto from 'hypercore-crypto'
import { act } from '../../app/owner/actions.ts'

/** Pairs a device that reaches the wallet over the local socket. */
export async function pairDevice(wallet) {
  const signing = crypto.keyPair()
  const key = signing.publicKey.toString('hex')
  const asOwner = (action) => wallet.asOwner((owner) => act(owner, action))
  await asOwner({ type: 'pair-device', device: { name: 'Laptop', key, linkKey: key } })
  return {
    act: (work) => wallet.asOwner(({ daemon }) => work({ daemon, signing })),
    revoke: () => asOwner({ type: 'revoke-device', id: `d_${key.slice(0, 10)}` }),
  }
}
