import * as v from 'valibot'
import { WalletSettings } from '../config/config.ts'
import { Mode } from '../config/gate.ts'
import { Draft, Sealed } from '../config/sealed.ts'
import { ErrorBody } from '../errors.ts'
import { PhoneRequest } from '../phone/api.ts'
import { Policy } from '../policy/document.ts'
import { integer, Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { Approval, Lasting } from './approval.ts'
import { ChatMessage, ChatText } from './companion-api.ts'
import { DaemonStatus, daemonApi, Event } from './daemon-api.ts'
import { OwnerAction } from './owner-action.ts'
import { doctorApi, safekeepingApi } from './safekeeping-api.ts'
import { Unlocked } from './secret-api.ts'
import { ChangedDecision, walletApi } from './wallet-api.ts'

/** Carries the secret that a page gets for the passphrase. The address's token never stands in for it. */
export const SESSION_HEADER = 'x-purser-session'

/** What every screen needs to know. A page is sent it anew whenever it changes. */
export const Snapshot = v.object({
  /** The daemon's own page, which can only read. */
  dashboard: v.boolean(),
  /** The daemon is on another machine. */
  paired: v.boolean(),
  setUp: v.boolean(),
  /** The owner has not yet typed back words of this home's new recovery phrase. */
  needsBackup: v.boolean(),
  /** What the home's files say, for as long as no wallet can be asked. */
  mark: v.optional(v.picklist(['sandbox', 'testnet'])),
  /** Absent while the daemon cannot be reached. */
  status: v.optional(DaemonStatus),
  problem: v.optional(ErrorBody),
  approvals: v.array(Approval),
})
export type Snapshot = v.InferOutput<typeof Snapshot>

/** One line of the stream at /ui/events. */
export const Push = v.object({ snapshot: v.optional(Snapshot), event: v.optional(Event) })
export type Push = v.InferOutput<typeof Push>

export const ServerState = v.object({
  name: v.string(),
  project: v.optional(v.string()),
  state: v.picklist([
    'wallet',
    'protected',
    'observed',
    'remote',
    'unprotected',
    'unsupported',
    'broken',
    'elsewhere',
  ]),
  note: v.optional(v.string()),
})
export type ServerState = v.InferOutput<typeof ServerState>

export const ClientState = v.object({
  id: v.string(),
  name: v.string(),
  installed: v.boolean(),
  connected: v.boolean(),
  servers: v.array(ServerState),
  problems: v.array(ErrorBody),
})
export type ClientState = v.InferOutput<typeof ClientState>

const passphrase = text(1000)
const phrase = text(1000)
const session = v.string()
const client = text(40)
const ticket = text(100)

/** Served by the owner's process to whoever has its address. Each is harmless, or takes a secret itself. */
export const openApi = {
  ...doctorApi,
  'ui/signIn': { params: v.object({ passphrase }), result: v.object({ session }) },
  'ui/signOut': { params: Nothing, result: Nothing },
  'ui/start': { params: Nothing, result: Nothing },
  'ui/freeze': { params: Nothing, result: Nothing },
  'ui/unlock': {
    params: v.object({ passphrase, seconds: v.optional(integer(1)) }),
    result: v.object({ session, unlocked: Unlocked }),
  },
  'ui/create': {
    params: v.object({
      passphrase,
      /** The text of the first policy. */
      policy: Draft.entries.text,
      phrase: v.optional(phrase),
    }),
    result: v.object({ session, phrase: v.optional(v.string()) }),
  },
  'ui/addWallet': {
    params: v.object({ passphrase, phrase: v.optional(phrase) }),
    result: v.object({ phrase: v.optional(v.string()) }),
  },
  'ui/recover': { params: v.object({ phrase, passphrase }), result: Nothing },
  'ui/phrase': { params: v.object({ passphrase }), result: v.object({ phrase: v.string() }) },
  'ui/backupProved': { params: v.object({ passphrase }), result: v.object({ session }) },
  'ui/changePassphrase': { params: v.object({ passphrase, next: passphrase }), result: Nothing },
  'ui/join': {
    params: v.object({ invite: text(4000), passphrase }),
    result: v.object({ ticket, code: v.string() }),
  },
  'ui/awaitGuest': { params: v.object({ ticket }), result: v.object({ name: v.string(), code: v.string() }) },
  /** Returns once the other end has accepted too. */
  'ui/acceptPairing': {
    params: v.object({ ticket, unlocks: v.optional(v.boolean(), false) }),
    result: Nothing,
  },
  'ui/endPairing': { params: v.object({ ticket }), result: Nothing },
  'ui/forgetServer': { params: Nothing, result: Nothing },
  /**
   * policy.yaml and config.json as they are on disk, where an agent may have written them. The text is
   * left out where its SHA-256 is `known`, since a long policy is costly to send at each poll.
   */
  'ui/drafts': {
    params: v.object({ known: v.optional(v.string()) }),
    result: v.object({
      text: v.optional(v.string()),
      settings: v.optional(WalletSettings),
      problem: v.optional(ErrorBody),
    }),
  },
  /** The latest of the past decisions that a policy would change, and how many there are in all. */
  'ui/replay': {
    params: v.object({ policy: Policy }),
    result: v.object({ changed: v.array(ChangedDecision), total: v.number(), unjudged: v.number() }),
  },
  'ui/clients': {
    params: Nothing,
    result: v.object({ clients: v.array(ClientState), entry: v.string() }),
  },
} satisfies Api

/** Served only to a page that has signed in. */
export const signedApi = {
  ...safekeepingApi,
  'ui/act': { params: v.object({ action: OwnerAction }), result: walletApi.owner.result },
  'ui/approve': {
    params: v.object({
      shown: Approval,
      remember: v.optional(text(200)),
      leaveOut: v.optional(v.array(text(100))),
      lasting: v.optional(Lasting),
    }),
    result: daemonApi['purser/approve'].result,
  },
  /** Without `safe`, the chain's reserve is removed. */
  'ui/reserve': { params: v.object({ chain: text(40), safe: v.optional(text(200)) }), result: Nothing },
  'ui/seal': {
    params: v.object({ draft: Draft, base: v.optional(Sealed), acceptsLookalikes: v.optional(v.boolean()) }),
    /** `keptAs` is where an unsealed policy.yaml was put aside. */
    result: v.object({ version: v.optional(v.number()), keptAs: v.optional(v.string()) }),
  },
  'ui/say': { params: v.object({ text: ChatText, agent: v.optional(text(64)) }), result: ChatMessage },
  'ui/invite': { params: Nothing, result: v.object({ ticket, invite: v.string(), expiresAt: v.number() }) },
  /** The phone is added by "ui/acceptPairing". On Telegram, "ui/awaitGuest" first tells who opened the link. */
  'ui/offerPhone': {
    params: PhoneRequest,
    result: v.object({
      ticket,
      link: v.string(),
      warning: v.string(),
      subscription: v.optional(v.object({ server: v.string(), topic: v.string() })),
    }),
  },
  'ui/removePhone': { params: v.object({ id: text(100) }), result: Nothing },
  'ui/connect': { params: v.object({ client }), result: Nothing },
  'ui/protect': { params: v.object({ client, protect: v.boolean() }), result: Nothing },
  /** `to` is a bundler's URL, or whether it is on. */
  'ui/gasless': {
    params: v.object({ chain: text(40), to: v.union([v.boolean(), text(2000)]) }),
    result: Nothing,
  },
  'ui/market': { params: v.object({ enabled: v.boolean() }), result: Nothing },
  'ui/mode': { params: v.object({ mode: Mode }), result: Nothing },
} satisfies Api
