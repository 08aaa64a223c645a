import { existsSync } from 'node:fs'
import { markOf } from '../../shared/config/network.ts'
import { caller } from '../../shared/messages/api.ts'
import type { DaemonStatus } from '../../shared/messages/daemon-api.ts'
import { gateApi } from '../../shared/messages/gate-api.ts'
import { thisMachine } from '../clients/client.ts'
import { clientStatuses } from '../clients/servers.ts'
import { type DaemonClient, ifRunning } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { draftState } from '../home/draft-state.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { clientLines, stateLine } from './client-list.ts'
import { type Define, homeOf } from './command.ts'
import { showMark } from './network.ts'
import {
  bold,
  count,
  fields,
  green,
  indent,
  type Line,
  red,
  report,
  table,
  timeOf,
  yellow,
} from './output.ts'

async function liveState({ call, link }: DaemonClient) {
  const [status, gate] = await Promise.all([
    call('purser/status', {}),
    caller(gateApi, link.request)('gate/status', {}),
  ])
  return { running: true, ...status, ...gate }
}

function stoppedState(home: Home) {
  return {
    running: false,
    initialized: existsSync(home.vault),
    locked: true,
    frozen: existsSync(home.frozen),
    url: null,
    socket: home.socket,
    pids: { daemon: null, wallet: null },
    mode: readConfig(home.config).mode,
    gates: [],
    heldTools: [],
  }
}

async function statusOf(home: Home) {
  const state = (await ifRunning(home, liveState)) ?? stoppedState(home)
  return {
    ...state,
    ...draftState(home),
    home: home.dir,
    paired: isPaired(home),
    clients: clientStatuses(home, thisMachine()),
  }
}
type Status = Awaited<ReturnType<typeof statusOf>>

function walletLine({ initialized, locked }: Status, { hasWallet, locksAt }: Partial<DaemonStatus>): Line {
  if (!initialized) return yellow('not set up: run `purser init`')
  if (hasWallet === false) return 'none: `purser wallet create` makes one'
  if (locked) return [yellow('locked'), ': `purser unlock` opens it']
  return [green('unlocked'), locksAt ? ` until ${timeOf(locksAt)}` : '']
}

function policyLine({ unappliedDraft }: Status, version: number | undefined): Line | undefined {
  const sealed = version === undefined ? 'sealed' : `version ${version}`
  if (unappliedDraft) return [sealed, yellow(', with edits that are not in force: see `purser policy apply`')]
  return version === undefined ? undefined : sealed
}

function statusLines(status: Status): Line[] {
  const live: Partial<DaemonStatus> = 'startedAt' in status ? status : {}
  const { pids, url, mode, gates, heldTools, clients, configProblem } = status
  const waiting = (status.locked ? 0 : (live.proposals?.pending_approval ?? 0)) + heldTools.length
  const gateRows = gates.map(({ server, mode, pid, problem }) => [
    server,
    mode,
    `pid ${pid}`,
    red(problem ?? ''),
  ])
  return [
    ...fields([
      ['Home', [status.home, status.paired ? ', a paired device: the rest is about its server' : '']],
      ['Daemon', status.running ? `running, pid ${pids.daemon}` : 'not running'],
      ['HTTP', url ?? (live.httpProblem && yellow(live.httpProblem))],
      ['Wallet', walletLine(status, live)],
      [
        'Frozen',
        status.frozen ? [red(live.frozenReason ?? 'Yes.'), ' Lift it with `purser unfreeze`.'] : undefined,
      ],
      ['Policy', policyLine(status, live.policyVersion)],
      ['Config', configProblem && red(configProblem)],
      [
        'Waiting',
        waiting > 0 ? yellow(`${count(waiting, 'approval')}: see \`purser approvals\``) : undefined,
      ],
      ...(live.chains ?? []).map(({ name, connected, problem }, at): [string, Line] => [
        at === 0 ? 'Chains' : '',
        [`${name} `, connected ? green('connected') : yellow(problem ?? 'not connected yet')],
      ]),
      ['Gate', mode === 'enforce' ? 'enforce' : "observe: records other servers' calls and blocks none"],
    ]),
    ...(gates.length > 0 ? ['', bold('Running gates'), ...indent(table(gateRows))] : []),
    ...clients.flatMap((client) => ['', ...clientLines(client, stateLine)]),
  ]
}

const define: Define = (command) => {
  command.action(async () => {
    const status = await statusOf(homeOf(command))
    // A paired device has no vault to tell it earlier.
    if ('startedAt' in status) showMark(command, markOf(status))
    report(command, status, statusLines(status))
  })
}
export default define
