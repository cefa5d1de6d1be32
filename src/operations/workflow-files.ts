import { resolve } from 'node:path';
import { WORKFLOW_FIELD } from './fields.ts';
import { writeNew } from './new-file.ts';
import { operation } from './operation.ts';

export const validate = operation({
  summary: 'List all the problems of a workflow file, and run nothing.',
  needs: 'read',
  fields: { workflow: WORKFLOW_FIELD },
  positional: ['workflow'],
  required: ['workflow'],
  async handle({ workflow }, { store }) {
    return (await import('../formats/validate.ts')).validateWorkflow(workflow, await store.project());
  },
});

export const convert = operation({
  summary: "Write a graph of any format, another tool's too, as Cairn's YAML.",
  needs: 'read',
  fields: {
    workflow: WORKFLOW_FIELD,
    output: { type: 'string', description: 'The file to write, which must not exist (default: print it).' },
  },
  positional: ['workflow'],
  required: ['workflow'],
  async handle({ workflow, output }, { store }) {
    const converted = await (await import('../formats/convert.ts')).convertWorkflow(workflow, await store.project());
    const file = output === undefined ? null : resolve(store.cwd, output);
    if (file) writeNew(file, converted.yaml);
    return { ...converted, file };
  },
});
