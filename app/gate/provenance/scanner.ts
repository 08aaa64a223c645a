// The entry of the thread that scans one large result.
import { parentPort, workerData } from 'node:worker_threads'
import { packedScan } from './scan.ts'

parentPort?.postMessage(packedScan(workerData))
