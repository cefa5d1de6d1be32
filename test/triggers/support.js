import { onTestFinished } from 'vitest';
import { Store } from '../../src/operations/context.ts';
import { operations } from '../../src/operations/index.ts';
import { execute } from '../../src/operations/operation.ts';
import { createProject } from '../support/project.js';

const FILES = {
  // The line is written outside any step, so that a second pass of a run would show too.
  'mark.mjs': `import { appendFileSync } from 'node:fs';
    import { workflow } from 'cairnflow';
    export default workflow({ name: 'mark' }, async (input) => (appendFileSync('marks', 'x\\n'), input));`,
  'gate.yaml': 'name: gate\nsteps:\n  - id: ship\n    approve: Ship it?\n',
  'pr.yaml':
    'name: pr\ninputs:\n  pr: integer\n  base: string\nsteps:\n  - id: a\n    agent: Go\noutputs: ${{ inputs }}\n',
};

/** A project whose operations run in this process. The runs that triggers start are real background processes. */
export function openProject(files = {}, env = {}) {
  const project = createProject({ ...FILES, ...files }, { git: false, env });
  const context = { store: new Store({ cwd: project.dir, env: project.env }) };
  onTestFinished(() => context.store.close());
  const call = (name, input = {}, caller = {}) => execute(name, operations[name], input, { ...context, ...caller });
  return { project, context, call };
}
