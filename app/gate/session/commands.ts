// Whether the user asked for a shell command. A verb never permits any command: "run the tests" is not `rm -r`.
import { setOf } from '../../../shared/policy/effect.ts'
import { type Prompt, VERBS } from './prompt.ts'

const LOOKS =
  /^(?:pwd|ls(?: -\w+)*(?: [\w./-]+)?|git (?:status|diff|log|show)(?: (?:-\d+|--(?:stat|oneline|short|staged|cached|name-only)|[\w.][\w./~^-]*))*)$/
/** A project's own checks, which its own files define. */
const CHECKS = [
  /^(?:(?:npm|pnpm|yarn|bun|deno)(?: run| task)?|make|just|cargo|go|mvn|gradle|\.\/gradlew|dotnet|mix|swift) (test|lint|build|check|typecheck|vet|clippy|fmt|format)(?::[\w-]+)?(?= |$)/,
  /^(?:npx |python3? -m |uv run |poetry run |bundle exec )?(pytest|jest|vitest|mocha|rspec|unittest|tsc|eslint|ruff|mypy)(?= |$)/,
  /^node --(test)(?= |$)/,
]
/** Switches that only change what is printed, and paths inside the project. */
const PLAIN_ARGUMENT =
  /^(?:--|run|check|-[qvxs]+|--(?:verbose|quiet|silent|run|noemit|coverage|all|workspace|release)|(?!.*\.\.)[\w.][\w./:-]*|\.\/\.\.\.)$/
const CODE_WORK = setOf(
  'fix implement refactor debug add make update upgrade bump migrate write rename build change',
)

/** The words that may stand before a bracket in a query that only reads. Any other function may act. */
const PURE_SQL = setOf(`
  select from join on using where and or not in as exists any all over by having when then else filter union
  count sum avg min max round abs coalesce nullif cast lower upper length trim concat substr substring now date
  date_trunc date_part extract strftime to_char row_number rank lag lead string_agg array_agg group_concat distinct`)

/** Whether a statement is one SELECT that changes nothing. Whatever could hide a second statement fails. */
export function onlySelects(statement: string): boolean {
  const sql = statement.trim().replace(/;$/, '').toLowerCase()
  if (sql.length > 10_000 || !/^(?:select|with)\s/.test(sql)) return false
  if (/[;\\#$@`[]|--|\/\*|"\s*\(|[^\s -~]/.test(sql)) return false
  if (
    /\b(?:into|insert|update|delete|merge|drop|alter|create|truncate|grant|revoke|deny|exec|execute|kill|shutdown|backup|restore|dbcc|use|set|disable|waitfor|nextval)\b/.test(
      sql,
    )
  )
    return false
  return [...sql.matchAll(/(?<![\w.])([\w.]+)\s*\(/g)].every(([, name = '']) => PURE_SQL.has(name))
}

/** The command must be all that follows the verb, since a part of a command may do more than the whole. */
function spellsOut(rest: string, command: string): boolean {
  const written = rest.replace(/^[:\s'"]+/, '')
  const after = written.slice(command.length)
  return (
    written.startsWith(command) && /^['"]?(?:[.,!?]?$|[.,] | (?:and|then|to|in|for|please)\b)/.test(after)
  )
}

function isAskedFor(command: string, prompts: readonly Prompt[]): boolean {
  if (LOOKS.test(command)) return true
  const check = CHECKS.map((pattern) => pattern.exec(command)).find(Boolean)
  const words = command.slice(check?.[0].length).split(' ').filter(Boolean)
  const isCheck = check && words.every((word) => PLAIN_ARGUMENT.test(word))
  return prompts.some(({ text, requests }) => {
    const runs = requests.filter(({ verb }) => VERBS.run.has(verb))
    if (isCheck)
      return (
        /\b(?:tests?|lint|linter|build|checks?|ci|fixed|bugs?)\b/.test(text) ||
        requests.some(({ verb }) => CODE_WORK.has(verb))
      )
    const isQuoted = text.split('`').some((part, at) => at % 2 === 1 && part.trim() === command)
    return runs.some(({ rest }) => isQuoted || spellsOut(rest, command))
  })
}

export function asksForCommand(prompts: readonly Prompt[], given: string): boolean {
  const command = given
    .trim()
    .toLowerCase()
    .replace(/[ \t]+/g, ' ')
  if (prompts.length === 0 || command.length > 2000) return false
  const parts = command.replace(/ 2>&1(?= |$)/g, '').split(' && ')
  return isAskedFor(command, prompts) || parts.every((part) => isAskedFor(part, prompts))
}
