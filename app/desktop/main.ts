// Electron's main process, which is the owner's process. The page gets no preload and no IPC: it talks
// to this process over loopback, as it does in a browser.
import { dirname, join, resolve } from 'node:path'
import { app, BrowserWindow, dialog, Menu, Notification, nativeImage, session, Tray } from 'electron'
import { errorBody, messageOf } from '../../shared/errors.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { visible } from '../../shared/wording/text.ts'
import { findHome, readText } from '../home/home.ts'
import { built } from '../home/install.ts'
import { type OwnerUi, startUi } from '../owner/ui/server.ts'
import { BADGE_PIXELS, badgeBitmap } from './badge.ts'
import { upgradeLink } from './release.ts'

// Without "persist:", Chromium keeps nothing of the page on disk.
const PARTITION = 'purser'
const MAX_TITLE_CHARACTERS = 120

// Without a listener, SIGUSR1 from any process of this user opens a debugger on the owner's keys.
process.on('SIGUSR1', () => {})

const home = findHome()
let window: BrowserWindow | undefined

function confine(origin: string): void {
  const isOwn = (url: string): boolean => URL.canParse(url) && new URL(url).origin === origin
  const isAllowed = (permission: string): boolean => permission === 'clipboard-sanitized-write'
  const page = session.fromPartition(PARTITION)
  page.setPermissionRequestHandler((_contents, permission, answer) => answer(isAllowed(permission)))
  page.setPermissionCheckHandler((_contents, permission) => isAllowed(permission))
  page.webRequest.onBeforeRequest(({ url }, answer) => answer({ cancel: !isOwn(url) }))
  // It would download dictionaries.
  page.setSpellCheckerEnabled(false)
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }))
    contents.on('will-navigate', (event) => isOwn(event.url) || event.preventDefault())
    contents.on('will-redirect', (event) => event.preventDefault())
  })
}

function show(url: string, screen?: string): void {
  if (!window || window.isDestroyed()) {
    window = new BrowserWindow({
      width: 1200,
      height: 820,
      minWidth: 720,
      autoHideMenuBar: true,
      webPreferences: {
        partition: PARTITION,
        contextIsolation: true,
        sandbox: true,
        nodeIntegration: false,
        spellcheck: false,
        devTools: !app.isPackaged,
      },
    })
    // Where a browser would ask, Electron silently refuses to close a page that has unfinished work.
    window.webContents.on('will-prevent-unload', (event) => {
      const message = 'Something is not finished, such as a draft that is not saved. Leave it?'
      if (dialog.showMessageBoxSync({ message, buttons: ['Stay', 'Leave'] }) === 1) event.preventDefault()
    })
    window.loadURL(screen ? `${url}#/${screen}` : url)
  } else if (screen) {
    window.webContents.executeJavaScript(`location.hash = ${JSON.stringify(`#/${screen}`)}`)
  }
  window.show()
}

function keepTray({ url, onApprovals }: OwnerUi): void {
  const iconOf = (count: number) =>
    nativeImage.createFromBitmap(badgeBitmap(count), {
      width: BADGE_PIXELS,
      height: BADGE_PIXELS,
      scaleFactor: 2,
    })
  const tray = new Tray(iconOf(0)).on('click', () => show(url))
  let known = new Set<string>()
  let notice: Notification | undefined

  function showCount(count: number): void {
    const label = `Approvals waiting: ${count}`
    app.setBadgeCount(count)
    tray.setImage(iconOf(count))
    tray.setToolTip(`Purser. ${label}`)
    tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: 'Open Purser', click: () => show(url) },
        { label, click: () => show(url, 'approvals') },
        { label: 'Quit (the wallet keeps running)', role: 'quit' },
      ]),
    )
  }

  showCount(0)
  onApprovals((approvals) => {
    const fresh = approvals.findLast(({ id }) => !known.has(id))
    known = new Set(approvals.map(({ id }) => id))
    showCount(approvals.length)
    if (!fresh || (window && !window.isDestroyed() && window.isFocused())) return
    // One notice at a time, however many come. Others' words go in the title, since a body may be read as markup.
    notice?.close()
    notice = new Notification({
      title: visible(fresh.summary.slice(0, MAX_TITLE_CHARACTERS)),
      body: `Purser needs your answer. Waiting: ${approvals.length}.`,
    })
    notice.on('click', () => show(url, 'approvals')).show()
  })
}

/** Constructing the runtime joins the public DHT, so it is not even loaded until there is a release line. */
async function followUpdates(): Promise<void> {
  if (!app.isPackaged || process.platform !== 'darwin') return
  const upgrade = upgradeLink(
    readText(join(dirname(built()), 'pear.json')),
    readText(join(app.getAppPath(), 'package.json')),
  )
  if (!upgrade) return
  // biome-ignore lint/correctness/noUndeclaredDependencies: package/package.json declares it, for the packaged app.
  const { default: PearRuntime } = await import('pear-runtime')
  const pear = new PearRuntime({
    dir: app.getPath('userData'),
    app: resolve(process.resourcesPath, '..', '..'),
    name: `${app.getName()}.app`,
    version: app.getVersion(),
    upgrade,
  })
  pear.updater.on('error', logUpdateError)
  pear.updater.on('updated', async () => {
    const message =
      'A new version of Purser is ready. Quit, run `purser stop`, and open Purser again to use it.'
    const { response } = await dialog.showMessageBox({ message, buttons: ['Later', 'Install'] })
    if (response === 1) await pear.updater.applyUpdate().catch(logUpdateError)
  })
  await pear.ready()
}

function logUpdateError(error: unknown): void {
  console.error(`Purser could not update: ${messageOf(error)}`)
}

async function run(): Promise<void> {
  const [ui] = await Promise.all([startUi(home), app.whenReady()])
  confine(new URL(ui.url).origin)
  keepTray(ui)
  show(ui.url)
  app.on('activate', () => show(ui.url)).on('second-instance', () => show(ui.url))
  // With a listener here, closing the window leaves the tray running.
  app.on('window-all-closed', () => {})
  await followUpdates().catch(logUpdateError)
}

// One shell for each home. The default folder would be the home itself where names ignore case.
app.setPath('userData', join(app.getPath('appData'), 'purser-desktop', digestOf(home.dir).slice(0, 16)))
app.enableSandbox()
if (app.requestSingleInstanceLock()) {
  // Electron is not ready until this module has run, so nothing is awaited at its top level.
  run().catch((error) => {
    const { message, hint } = errorBody(error)
    dialog.showErrorBox(message, hint)
    app.exit(1)
  })
} else {
  app.quit()
}
