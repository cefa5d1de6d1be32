import { operation } from '../operation.ts';
import { SKILL_READERS } from './readers.ts';

const where = {
  agent: {
    type: 'string',
    enum: SKILL_READERS,
    description: 'Only the folder that this agent reads (default: those of all).',
  },
  global: { type: 'boolean', description: 'In your home folder, for every project.' },
  dir: { type: 'string', description: 'In this folder of skills.' },
} as const;

export const skillList = operation({
  summary: 'List the skills that come with Cairn and with your packages, and where they are installed.',
  fields: where,
  handle: async (input, { store }) => (await import('./work.ts')).listSkills(input, store),
});

export const skillInstall = operation({
  summary: 'Copy a skill to where agents look for it, or bring the copy up to date.',
  fields: {
    name: {
      type: 'string',
      description: 'The skill, or a package for its entry skill (default: all that come with Cairn).',
    },
    ...where,
    force: { type: 'boolean', description: 'Also replace files that someone has changed.' },
  },
  positional: ['name'],
  handle: async (input, { store }) => (await import('./work.ts')).installSkills(input, store),
});

export const skillInspect = operation({
  summary: "Show a skill's hash, upstream and contract, and whether its needs are met here.",
  fields: {
    name: { type: 'string', description: 'A skill, by name or path.' },
    workflow: { type: 'string', description: 'Look where this workflow or package would.' },
  },
  positional: ['name'],
  required: ['name'],
  handle: async (input, { store }) => (await import('./inspect.ts')).inspectSkill(input, await store.project()),
});
