import type { Sealed } from '../../shared/config/sealed.ts'
import { editor } from '../editor.ts'
import { card } from '../parts.ts'
import { edit, workingOn } from './draft.ts'

export const sourceTab = (sealed: Sealed): unknown =>
  card(
    'policy.yaml',
    editor('Policy as YAML', workingOn(sealed), (text) => edit(sealed, text)),
  )
