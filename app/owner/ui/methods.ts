import { isDeepStrictEqual } from 'node:util'
import { hasCode } from '../../../shared/errors.ts'
import { dispatcher } from '../../../shared/messages/api.ts'
import type { Approval } from '../../../shared/messages/approval.ts'
import { openApi, signedApi } from '../../../shared/messages/ui-api.ts'
import { parse } from '../../../shared/schema.ts'
import { ensureDaemon } from '../../daemon/client.ts'
import { sendMessage } from '../../features/companion/client.ts'
import { forgetServer, isPaired, refuseOnDevice } from '../../features/pairing/paired.ts'
import { serverClients, setServerMode } from '../../features/pairing/server-setup.ts'
import { readConfig } from '../../home/drafts.ts'
import type { Home } from '../../home/home.ts'
import { claimedMark } from '../../home/mark.ts'
import { act, approve, type Owner, seal } from '../actions.ts'
import { addAgent, revokeAgent } from '../agents.ts'
import { diagnose } from '../doctor/doctor.ts'
import { freeze } from '../freeze.ts'
import { setGasless } from '../gasless.ts'
import { checkNewPassphrase, newKeys, type OwnerKeys, ownerKeys } from '../keys.ts'
import { setNeedsBackup } from '../phrase-backup.ts'
import { remembering } from '../remembering.ts'
import { inspectSafe, setReserve } from '../reserve.ts'
import { asOwner, recordNewPassphrase } from '../session.ts'
import { setConfigKey } from '../settings.ts'
import { sweepPlan } from '../sweep/plan.ts'
import { sweep } from '../sweep/sweep.ts'
import { unlock } from '../unlock.ts'
import { changePassphrase, createWallet, exportPhrase, initHome, recoverWallet } from '../vault.ts'
import { connectClient, listClients, protectClient } from './clients.ts'
import type { Pairings } from './pairings.ts'
import { changedDecisions, draftsOnDisk, saveSealedText } from './sealing.ts'
import type { Sessions } from './sessions.ts'
import type { Watch } from './watch.ts'

export interface Desk {
  home: Home
  watch: Watch
  sessions: Sessions
  pairings: Pairings
}

export async function startDaemon(home: Home): Promise<void> {
  const { link } = await ensureDaemon(home)
  link.close()
}

/** Waits for `work`, and has the page know its effects before the answer comes. */
async function done({ watch }: Desk, work: Promise<unknown>): Promise<object> {
  await work
  await watch.refresh()
  return {}
}

export function openMethods(desk: Desk): (method: string, params: unknown) => unknown {
  const { home, watch, sessions, pairings } = desk

  /** The keys and the connection of an earlier pairing serve no longer. */
  function leaveServer(): void {
    sessions.endAll()
    watch.reconnect()
  }

  return dispatcher(openApi, {
    'ui/signIn': async ({ passphrase }) => ({ session: sessions.open(await ownerKeys(home, passphrase)) }),
    async 'ui/signOut'() {
      sessions.endAll()
      await watch.refresh()
      return {}
    },
    'ui/start': () => done(desk, startDaemon(home)),
    'ui/freeze': () =>
      // Here the freeze is a file, which holds whether or not the daemon has heard of it.
      watch.unlessStuck(done(desk, freeze(home))).catch((error) => {
        if (isPaired(home) || !hasCode(error, 'no_answer')) throw error
        return {}
      }),
    async 'ui/unlock'({ passphrase, seconds }) {
      const keys = await ownerKeys(home, passphrase)
      const { unlocked } = await unlock(home, keys, { seconds })
      await watch.refresh()
      return { session: sessions.open(keys), unlocked }
    },
    async 'ui/create'({ passphrase, policy, phrase }) {
      const keys = await newKeys(passphrase)
      const made = await initHome(home, keys, { policy, phrase, testnet: claimedMark(home) === 'testnet' })
      await saveSealedText(home, policy)
      await watch.refresh()
      return { session: sessions.open(keys), phrase: made.phrase }
    },
    async 'ui/addWallet'({ passphrase, phrase }) {
      const made = await createWallet(home, await ownerKeys(home, passphrase), phrase)
      await watch.refresh()
      return made
    },
    async 'ui/backupProved'({ passphrase }) {
      const keys = await ownerKeys(home, passphrase)
      setNeedsBackup(home, false)
      await watch.refresh()
      return { session: sessions.open(keys) }
    },
    'ui/phrase': async ({ passphrase }) => ({
      phrase: await exportPhrase(home, await ownerKeys(home, passphrase)),
    }),
    async 'ui/recover'({ phrase, passphrase }) {
      const keys = await newKeys(passphrase)
      await recoverWallet(home, phrase, keys)
      sessions.endAll()
      return done(desk, recordNewPassphrase(home, keys))
    },
    async 'ui/changePassphrase'({ passphrase, next }) {
      checkNewPassphrase(next)
      const [old, keys] = [await ownerKeys(home, passphrase), await newKeys(next)]
      await changePassphrase(home, old, keys)
      sessions.endAll()
      return done(desk, recordNewPassphrase(home, keys))
    },
    async 'ui/join'({ invite, passphrase }) {
      const { joinInvite } = await import('../../features/pairing/join.ts')
      const joining = await joinInvite(home, invite, await newKeys(passphrase))
      const accept = () => joining.accept().then(leaveServer)
      return { ticket: pairings.add({ accept, close: joining.close }), code: joining.code }
    },
    async 'ui/awaitGuest'({ ticket }) {
      return parse(openApi['ui/awaitGuest'].result, await pairings.find(ticket).guest)
    },
    'ui/acceptPairing': ({ ticket, unlocks }) => done(desk, pairings.find(ticket).accept(unlocks)),
    'ui/endPairing': ({ ticket }) => done(desk, pairings.end(ticket)),
    async 'ui/forgetServer'() {
      forgetServer(home)
      leaveServer()
      await watch.refresh()
      return {}
    },
    'ui/drafts': ({ known }) => (isPaired(home) ? {} : draftsOnDisk(home, known)),
    'ui/replay': ({ policy }) =>
      watch.unlessStuck(watch.daemon().then((daemon) => changedDecisions(daemon, policy))),
    'ui/doctor': async () => ({ checks: await diagnose(home) }),
    'ui/clients': async () => (isPaired(home) ? serverClients(await watch.daemon()) : listClients(home)),
  })
}

export function signedMethods(desk: Desk): (method: string, params: unknown, keys: OwnerKeys) => unknown {
  const { home, watch, pairings } = desk
  const ownerWith = async ({ signing }: OwnerKeys): Promise<Owner> => ({
    daemon: await watch.daemon(),
    signing,
  })

  /** A name that cannot be used is refused before anything is paid. */
  async function approveAndRemember(keys: OwnerKeys, shown: Approval, name?: string) {
    const owner = await ownerWith(keys)
    const remember = await remembering(home, owner.daemon, shown, name)
    const answer = await approve(owner, shown)
    await remember(keys, answer.proposal)
    return answer
  }

  return dispatcher<typeof signedApi, OwnerKeys>(signedApi, {
    'ui/act': ({ action }, keys) => asOwner(home, keys, (owner) => act(owner, action)),
    'ui/approve': async ({ shown, remember, leaveOut, lasting }, keys) =>
      remember === undefined && lasting !== 'always'
        ? approve(await ownerWith(keys), shown, leaveOut, lasting && true)
        : approveAndRemember(keys, shown, remember),
    'ui/reserve': ({ chain, safe }, keys) =>
      asOwner(home, keys, async (owner) => {
        if (safe !== undefined) await inspectSafe(owner, chain, safe)
        await setReserve(home, owner, chain, safe)
        return {}
      }),
    async 'ui/seal'({ draft, base, acceptsLookalikes }, keys) {
      const version = await asOwner(home, keys, (owner) => seal(owner, draft, base, acceptsLookalikes))
      const { alerts } = draft.settings
      if (!isPaired(home) && !isDeepStrictEqual(alerts, base?.settings.alerts))
        await setConfigKey(home, 'alerts', alerts)
      return {
        version,
        keptAs: isPaired(home) ? undefined : await saveSealedText(home, draft.text, base?.text),
      }
    },
    'ui/say': async ({ text, agent }, keys) => sendMessage(await ownerWith(keys), text, agent),
    'ui/addAgent': ({ name, ...task }, keys) =>
      asOwner(home, keys, (owner) => addAgent(home, owner, name, !isPaired(home), task)),
    'ui/revokeAgent': ({ name }, keys) =>
      done(
        desk,
        asOwner(home, keys, (owner) => revokeAgent(home, owner, name)),
      ),
    'ui/sweepPlan': (to, keys) => asOwner(home, keys, ({ daemon }) => sweepPlan(daemon, to)),
    'ui/sweep'({ plan }, keys) {
      // A sweep can outlast the page's session, whose key is wiped when it has been idle.
      const signing = { ...keys.signing, secretKey: Buffer.from(keys.signing.secretKey) }
      return asOwner(home, { ...keys, signing }, (owner) => sweep(owner, plan, { sawFees: true })).finally(
        () => signing.secretKey.fill(0),
      )
    },
    async 'ui/invite'(_params, keys) {
      const { openInvite } = await import('../../features/pairing/invite.ts')
      const { invite, expiresAt, joined, close } = await openInvite(home, keys)
      const accept = async (unlocks: boolean) => (await joined).accept({ unlocks })
      return { ticket: pairings.add({ guest: joined, accept, close }), invite, expiresAt }
    },
    async 'ui/offerPhone'(request, keys) {
      const { enrolPhone } = await import('../phones.ts')
      const { link, warning, subscription, joined, accept, close } = await enrolPhone(home, keys, request)
      const guest = joined.then(({ name = '' }) => ({ name, code: '' }))
      guest.catch(() => {})
      return { ticket: pairings.add({ guest, accept, close }), link, warning, subscription }
    },
    'ui/removePhone': ({ id }, keys) =>
      done(
        desk,
        asOwner(home, keys, ({ daemon }) => daemon.wallet('phone/remove', { id })),
      ),
    'ui/connect': ({ client }) => done(desk, connectClient(home, client)),
    'ui/protect': ({ client, protect }) => done(desk, protectClient(home, client, protect)),
    'ui/gasless': ({ chain, to }, keys) =>
      done(
        desk,
        asOwner(home, keys, (owner) => setGasless(home, owner, chain, to)),
      ),
    'ui/market'({ enabled }) {
      refuseOnDevice(home, 'turn the marketplace on or off')
      return done(desk, setConfigKey(home, 'swarm', { ...readConfig(home.config).swarm, enabled }))
    },
    'ui/mode': async ({ mode }, keys) =>
      done(
        desk,
        isPaired(home) ? setServerMode(await ownerWith(keys), mode) : setConfigKey(home, 'mode', mode),
      ),
  })
}
