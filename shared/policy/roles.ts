// The parts that arguments play in a call. Rules name them with a "$", so that they hide no real key.
import { setOf } from './effect.ts'
import { isLink } from './traits.ts'

export const ROLES = ['$recipient', '$url', '$path', '$command', '$owner', '$target'] as const
export type Role = (typeof ROLES)[number]

export const isRole = (arg: string): arg is Role => ROLES.some((role) => role === arg)

const TEXTS = setOf(`
  body content contents text message description comment comments note notes summary memo reason caption html
  markdown patch diff observation observations thought prompt data`)
const PATHS = setOf(`
  path paths file files filepath filename filenames source src destination dest dir directory folder attachment
  attachments`)
const COMMANDS = setOf('command commands cmd script code sql query statement args argv arguments')
const PEOPLE = setOf(
  'user users username usernames login member members collaborator collaborators email emails',
)
/** These say how much of something, and not to what it is done. */
const MEASURES = setOf('duration seconds ms timeout steps count limit size width height depth')
const OWNERS = setOf('owner org organization')

interface Keyed {
  /** The words of its own key. */
  key: readonly string[]
  value: string
}

const lastWord = ({ key }: Keyed): string => key.at(-1) ?? ''

/** Whether a key, by its last word, holds text that is only carried along. */
export const isTextKey = (word: string): boolean => TEXTS.has(word)
export const isPathKey = (word: string): boolean => PATHS.has(word)

const isPath = (leaf: Keyed): boolean =>
  (isPathKey(lastWord(leaf)) || leaf.key.join() === 'file,name') && !isLink('', leaf.value)

export function inRole<Leaf extends Keyed>(
  role: Role,
  leaves: Leaf[],
  recipients: Leaf[],
  sinks: readonly string[],
): Leaf[] {
  switch (role) {
    case '$recipient': {
      const known = new Set(recipients.map(({ value }) => value))
      const isPerson = (leaf: Leaf): boolean => PEOPLE.has(lastWord(leaf)) || leaf.key.join() === 'user,id'
      const people = sinks.includes('grant') ? leaves.filter(isPerson) : []
      return [...recipients, ...people.filter(({ value }) => !known.has(value))]
    }
    case '$url':
      return leaves.filter(({ key, value }) => isLink(key.join(''), value))
    case '$path':
      return leaves.filter(isPath)
    case '$command':
      return sinks.includes('execute') ? leaves.filter((leaf) => COMMANDS.has(lastWord(leaf))) : []
    case '$owner':
      return leaves.filter((leaf) => OWNERS.has(lastWord(leaf)))
    case '$target': {
      const others = new Set([
        ...inRole('$recipient', leaves, recipients, sinks),
        ...inRole('$url', leaves, recipients, sinks),
      ])
      const steers = (leaf: Leaf): boolean =>
        !isTextKey(lastWord(leaf)) &&
        !isPath(leaf) &&
        !OWNERS.has(lastWord(leaf)) &&
        !MEASURES.has(lastWord(leaf))
      return leaves.filter((leaf) => steers(leaf) && !others.has(leaf) && !/^(true|false)$/.test(leaf.value))
    }
  }
}

/** A link's host, without "www.". A link with white space has none, since browsers drop some of it. */
export function hostOf(link: string): string | undefined {
  const text = link.trim()
  const host = /^(?:[a-z][a-z\d+.-]*:\/\/)?(?:[^/?#\\]*@)?([^/?#\\:@]+)(?::\d*)?(?:[/?#\\]|$)/i.exec(
    text,
  )?.[1]
  return /\s/.test(text) ? undefined : host?.toLowerCase().replace(/^www\./, '')
}

/** Whether a path is in a folder, by its text alone. One with ".." is in none. */
export function isUnder(folder: string, path: string): boolean {
  const partsOf = (text: string): string[] => text.replace(/[\\/]+$/, '').split(/[\\/]+/)
  const parts = partsOf(path)
  return !parts.includes('..') && partsOf(folder).every((part, at) => part === parts[at])
}
