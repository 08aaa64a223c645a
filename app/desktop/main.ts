// Electron's main process, which is the owner's process. The page gets no preload and no IPC: it talks
// to this process over loopback, as it does in a browser.

import { dirname, join, resolve } from 'node:path'
import { app, BrowserWindow, dialog, Menu, Notification, nativeImage, session, Tray } from 'electron'
import { errorBody } from '../../shared/errors.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { findHome, readText } from '../home/home.ts'
import { built } from '../home/install.ts'
import { type OwnerUi, startUi } from '../owner/ui/server.ts'
import { BADGE_PIXELS, badgeBitmap } from './badge.ts'
import { createNotifier } from './notices.ts'
import { upgradeLink } from './release.ts'
import { followUpdates, logUpdateError } from './updates.ts'

// Without "persist:", Chromium keeps nothing of the page on disk.
const PARTITION = 'purser'
/** Windows shows no notification of an app without one. */
const APP_ID = 'org.purser.wallet'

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

function show(url: string, screen?: string, focus = true): void {
  if (!window || window.isDestroyed()) {
    window = new BrowserWindow({
      show: false,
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
  if (focus) window.show()
  else window.showInactive()
  window.flashFrame(!focus)
}

function keepTray({ url, onApprovals }: OwnerUi): void {
  const iconOf = (count: number) =>
    nativeImage.createFromBitmap(badgeBitmap(count), {
      width: BADGE_PIXELS,
      height: BADGE_PIXELS,
      scaleFactor: 2,
    })
  const tray = new Tray(iconOf(0)).on('click', () => show(url))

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
  const notify = createNotifier({
    notice: (content) => (Notification.isSupported() ? new Notification(content) : undefined),
    isInFront: () => window !== undefined && !window.isDestroyed() && window.isFocused(),
    open: (focus) => show(url, 'approvals', focus),
  })
  onApprovals((approvals) => {
    showCount(approvals.length)
    notify(approvals)
  })
}

async function keepUpdated(): Promise<void> {
  if (!app.isPackaged || process.platform !== 'darwin') return
  const upgrade = upgradeLink(
    readText(join(dirname(built()), 'pear.json')),
    readText(join(app.getAppPath(), 'package.json')),
  )
  if (!upgrade) return
  const message =
    'A new version of Purser is ready. Quit, run `purser stop`, and open Purser again to use it.'
  const installed = { app: resolve(process.resourcesPath, '..', '..'), name: `${app.getName()}.app` }
  await followUpdates(
    { ...installed, dir: app.getPath('userData'), version: app.getVersion(), upgrade },
    async () => (await dialog.showMessageBox({ message, buttons: ['Later', 'Install'] })).response === 1,
  )
}

async function run(): Promise<void> {
  const [ui] = await Promise.all([startUi(home), app.whenReady()])
  confine(new URL(ui.url).origin)
  keepTray(ui)
  show(ui.url)
  app.on('activate', () => show(ui.url)).on('second-instance', () => show(ui.url))
  // With a listener here, closing the window leaves the tray running.
  app.on('window-all-closed', () => {})
  await keepUpdated().catch(logUpdateError)
}

// One shell for each home. The default folder would be the home itself where names ignore case.
app.setPath('userData', join(app.getPath('appData'), 'purser-desktop', digestOf(home.dir).slice(0, 16)))
if (process.platform === 'win32') app.setAppUserModelId(APP_ID)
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
