import { stopDaemon } from '../daemon/client.ts'
import { refuseOnDevice } from '../features/pairing/paired.ts'
import { type Define, homeOf } from './command.ts'
import { report } from './output.ts'

const define: Define = (command) => {
  command.action(async () => {
    refuseOnDevice(homeOf(command), 'stop the server')
    const stopped = await stopDaemon(homeOf(command))
    report(command, { running: false, stopped }, [
      stopped ? 'Stopped. The wallet is locked.' : 'The daemon was not running.',
    ])
  })
}
export default define
