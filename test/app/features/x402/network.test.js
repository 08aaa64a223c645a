import test from 'brittle'
import { isAllowedHost, isPublicAddress } from '../../../../app/features/x402/network.ts'
import { parseConfig, walletSettingsOf } from '../../../../shared/config/config.ts'
import { symbolOn } from '../../../../shared/config/x402.ts'

const words = (text) => text.trim().split(/\s+/)

const sealedOf = (x402) => walletSettingsOf(parseConfig({ x402 })).x402

test('loopback, private and link-local addresses are not public, in any family', (t) => {
  const inside = words(`
    0.0.0.0 127.0.0.1 127.255.0.9 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1
    168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 ff02::1
    ::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1 64:ff9b::a9fe:a9fe 2002:7f00:1:: 2001::1 localhost 0x7f.1`)
  t.alike(
    inside.filter((address) => isPublicAddress(address)),
    [],
  )
  const outside = words('1.1.1.1 172.15.255.255 172.32.0.0 100.128.0.0 2606:4700::1111 64:ff9b::101:101')
  t.alike(
    outside.filter((address) => isPublicAddress(address)),
    outside,
  )
})

test("the machine's own subnet is not public", (t) => {
  t.absent(isPublicAddress('2a01:4f8:1:2::9', ['2a01:4f8:1:2::1/64']))
  t.ok(isPublicAddress('2a01:4f8:1:3::9', ['2a01:4f8:1:2::1/64']))
})

test('a sealed host opens its own port, or without one every port', (t) => {
  const { allowPrivateHosts } = sealedOf({
    allowPrivateHosts: [' LocalHost:80 ', '[0:0::1]:4021', 'nas.lan'],
  })
  const opens = (url) => isAllowedHost(new URL(url), allowPrivateHosts)
  t.ok(['http://localhost/', 'http://[::1]:4021/', 'https://NAS.lan:9/'].every(opens))
  t.absent(
    ['https://localhost/', 'http://localhost:81/', 'http://127.0.0.1/', 'http://a.nas.lan/'].some(opens),
  )
})

test('a mistake in the x402 settings names its cause', (t) => {
  const service = (more) => () =>
    sealedOf({ services: { a: { price: '1', upstream: 'http://x/', ...more } } })
  t.exception(() => sealedOf({ allowPrivateHosts: ['http://127.0.0.1:1'] }), /HOST:PORT/)
  t.exception(() => sealedOf({ services: [{}] }), /NAME/)
  t.exception(service({ price: 0.01 }), /in quotes/)
  t.exception(service({ price: '0.0000001' }), /services\.a.*decimals/)
  t.exception(service({ chains: ['mars'] }), /no chain named/)
  t.exception(service({ upstream: 'file:///x' }), /http or https/)
})

test('a service is sold in USDC first, unless it names a token or the home is an older one', (t) => {
  const sold = (more, presets) => {
    const services = { a: { price: '1', upstream: 'http://127.0.0.1/', ...more } }
    const [service] = walletSettingsOf(parseConfig({ presets, x402: { services } })).x402.services
    return service.chains.map((chain) => `${symbolOn(service, chain)} ${chain}`).join(', ')
  }
  t.is(sold(), 'USDC base, USDC polygon, USDC arbitrum, USDT plasma, USDT stable')
  t.is(sold({ symbol: 'usdt0' }), 'USDT plasma, USDT stable')
  t.is(sold({}, 1), 'USDT plasma, USDT stable')
  t.is(sold({ chains: ['arbitrum'] }, 1), 'USDT arbitrum')
})
