/** A Chainlink feed of an asset's price in dollars. */
export interface Feed {
  address: string
  /** A working feed updates at least this often, in seconds. Outside Ethereum this is an upper bound. */
  heartbeat: number
}

/** The contracts that the wallet may call on one chain. What a chain lacks is absent. */
export interface Protocols {
  /** The gas coin as a token (WETH9). */
  wrappedCoin?: string
  /** Uniswap v3's factory, SwapRouter02 and QuoterV2. */
  uniswap?: { factory: string; router: string; quoter: string }
  /** Aave v3's Pool. */
  aavePool?: string
  /** By symbol. */
  feeds: Readonly<Record<string, Feed>>
  /** On an L2, Chainlink's feed of whether the sequencer is up. While it is down, prices stand still. */
  sequencerFeed?: string
  /** The chain's LayerZero endpoint id, and by symbol the contracts (OFTs) that carry a token away. */
  bridge: { endpointId: number; contracts: Readonly<Record<string, string>> }
}

const HOUR = 3600
const DAY = 86_400

const feed = (address: string, heartbeat: number): Feed => ({ address, heartbeat })

const uniswap = {
  factory: '0x1F98431c8aD98523631AE4a59f267346ea31F984',
  router: '0x68b3465833fb72A70ecDF485E0e4C7bD8665Fc45',
  quoter: '0x61fFE014bA17989E743c5F6cB21bF9697530B21e',
}

/** By chain id. */
export const PROTOCOLS: Readonly<Record<number, Protocols>> = {
  1: {
    wrappedCoin: '0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2',
    uniswap,
    aavePool: '0x87870Bca3F3fD6335C3F4ce8392D69350B4fA4E2',
    feeds: {
      ETH: feed('0x5f4eC3Df9cbd43714FE2740f5E3616155c5b8419', HOUR),
      BTC: feed('0xF4030086522a5bEEa4988F8cA5B36dbC97BeE88c', HOUR),
      USDT: feed('0x3E7d1eAB13ad0104d2750B8863b489D65364e32D', DAY),
      USDC: feed('0x8fFfFfd4AfB6115b954Bd326cbe7B4BA576818f6', DAY),
      // One XAUT is a troy ounce, so it takes the price of gold.
      XAUT: feed('0x214eD9Da11D2fbe465a6fc601a91E62EbEc1a0D6', DAY),
    },
    bridge: {
      endpointId: 30101,
      contracts: {
        USDT: '0x6C96dE32CEa08842dcc4058c14d3aaAD7Fa41dee',
        XAUT: '0xb9c2321BB7D0Db468f570D10A424d1Cc8EFd696C',
      },
    },
  },
  137: {
    wrappedCoin: '0x0d500B1d8E8eF31E21C99d1Db9A6444d3ADf1270',
    uniswap,
    aavePool: '0x794a61358D6845594F94dc1DB02A252b5b4814aD',
    feeds: {
      // The feed keeps POL's former name, MATIC.
      POL: feed('0xAB594600376Ec9fD91F8e885dADF0CE036862dE0', HOUR),
      USDT: feed('0x0A6513e40db6EB1b165753AD52E80663aeA50545', DAY),
      USDC: feed('0xfE4A8cc5b5B2366C1B58Bea3858e81843581b2F7', DAY),
      XAUT: feed('0x0C466540B2ee1a31b441671eac0ca886e051E410', DAY),
    },
    bridge: {
      endpointId: 30109,
      contracts: {
        USDT: '0x6BA10300f0DC58B7a1e4c0e41f5daBb7D7829e13',
        XAUT: '0x5421Cf4288d8007D3c43AC4246eaFCe5b049e352',
      },
    },
  },
  42161: {
    wrappedCoin: '0x82aF49447D8a07e3bd95BD0d56f35241523fBab1',
    uniswap,
    aavePool: '0x794a61358D6845594F94dc1DB02A252b5b4814aD',
    feeds: {
      ETH: feed('0x639Fe6ab55C921f74e7fac1ee960C0B6293ba612', HOUR),
      USDT: feed('0x3f3f5dF88dC9F13eac63DF89EC16ef6e7E25DdE7', DAY),
      USDC: feed('0x50834F3163758fcC1Df9973b6e91f0F0F0434aD3', DAY),
      XAUT: feed('0x1F954Dc24a49708C26E0C1777f16750B5C6d5a2c', DAY),
      XPL: feed('0x1b47b4124b9A5094C59710E6b9126e5e32a4fb8E', DAY),
    },
    sequencerFeed: '0xFdB631F5EE196F0ed6FAa767959853A9F217697D',
    bridge: {
      endpointId: 30110,
      contracts: {
        USDT: '0x14E4A1B13bf7F943c8ff7C51fb60FA964A298D92',
        XAUT: '0xf40542a7B66AD7C68C459EE3679635D2fDB6dF39',
      },
    },
  },
  8453: {
    wrappedCoin: '0x4200000000000000000000000000000000000006',
    uniswap: {
      factory: '0x33128a8fC17869897dcE68Ed026d694621f6FDfD',
      router: '0x2626664c2603336E57B271c5C0b26F421741e481',
      quoter: '0x3d4e44Eb1374240CE5F1B871ab261CD16335B76a',
    },
    aavePool: '0xA238Dd80C259a72e81d7e4664a9801593F98d1c5',
    feeds: {
      ETH: feed('0x71041dddad3595F9CEd3DcCFBe3D1F4b0a16Bb70', HOUR),
      USDC: feed('0x7e860098F58bBFC8648a4311b374B1D669a2bc6B', DAY),
    },
    sequencerFeed: '0xBCF85224fc0756B9Fa45aA7892530B47e10b6433',
    bridge: { endpointId: 30184, contracts: {} },
  },
  9745: {
    wrappedCoin: '0x6100E367285b01F48D07953803A2d8dCA5D19873',
    aavePool: '0x925a2A7214Ed92428B5b1B090F80b25700095e12',
    feeds: {},
    bridge: { endpointId: 30383, contracts: { USDT: '0x02ca37966753bDdDf11216B73B16C1dE756A7CF9' } },
  },
  988: {
    feeds: {},
    bridge: { endpointId: 30396, contracts: { USDT: '0xedaba024be4d87974d5aB11C6Dd586963CcCB027' } },
  },
}
