import { request } from 'node:http'
import { json } from 'node:stream/consumers'

/** Posts JSON and gives the JSON reply, for less processor time than `fetch` takes. */
export const postJson = (url, body, headers) =>
  new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } }
    request(url, options, (reply) => resolve(json(reply)))
      .on('error', reject)
      .end(JSON.stringify(body))
  })
