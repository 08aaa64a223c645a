const env = globalThis.Bare ? (await import('bare-os')).default.getEnv('SEED') : process.env.SEED

// Every generated input follows from this, so that a run can be repeated. Set SEED to try others.
export const SEED = Number(env ?? 2027)
