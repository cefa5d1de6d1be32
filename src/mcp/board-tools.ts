import { type Tool, toolOf } from './tool.ts';

const CONTENT = ['title', 'text', 'value', 'status', 'type', 'about', 'assignee', 'priority', 'path'];
const FILTERS = ['search', 'id', 'kind', 'key', 'status', 'type', 'about', 'replyTo', 'author', 'assignee', 'topic'];

/** `view` has the fields that choose a run. A step's agent gets none, and so is held to its own. */
export function boardTools(view: string[]): Record<string, Tool> {
  return {
    board_read: toolOf('boardRead', {
      guide:
        'An entry must fit every field that is given. Look here for what others have found before you search anew.',
      offers: [...FILTERS, 'scope', 'conflicting', 'limit', 'offset', ...view],
      defaults: { limit: 30 },
    }),
    board_write: toolOf('boardWrite', {
      guide: 'Use a fact for what other steps should know, a memory for later runs, and a task for work to be done.',
      offers: ['kind', 'topic', 'key', 'scope', 'replyTo', 'supersedes', 'chooses', ...CONTENT, ...view],
    }),
    board_update: toolOf('boardUpdate', {
      guide: 'Fields that are left out stay as they are, and earlier versions are kept.',
      offers: ['id', ...CONTENT, 'unset', ...view],
    }),
  };
}
