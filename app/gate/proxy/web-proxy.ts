import { EnvHttpProxyAgent, setGlobalDispatcher } from 'undici'

/** Has fetch obey HTTPS_PROXY, HTTP_PROXY and NO_PROXY, as the clients do. Loopback is never proxied. */
export function useWebProxy(): void {
  const given = process.env.no_proxy ?? process.env.NO_PROXY ?? ''
  const noProxy = given === '*' ? given : `${given},localhost,127.0.0.1,[::1]`
  setGlobalDispatcher(new EnvHttpProxyAgent({ noProxy }))
}
