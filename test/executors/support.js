import { readFileSync } from 'node:fs';
import { createProject } from '../support/project.js';

const AGENT = readFileSync(new URL('fixtures/agent.mjs', import.meta.url), 'utf8');

/**
 * A project whose `flow.mjs` has this body. There `sh(text, options)` runs shell text, and `$SHARED` is a folder
 * outside the project through which a test and its steps signal each other.
 */
export function flowProject(body, { files, env, config } = {}) {
  const project = createProject(
    {
      'agent.mjs': AGENT,
      'cairn.config.json': { agent: 'scripted', agents: { scripted: { adapter: './agent.mjs' } }, ...config },
      'flow.mjs': `import { agent, conversation, exec, land, parallel, pipeline, step, worktree } from 'cairnflow';
        const sh = (text, options = {}) => exec(options)\`sh -ec \${text}\`;
        const code = (work) => work.then(() => 'ok', (error) => error.code);
        export default async () => {\n${body}\n};`,
      ...files,
    },
    { env },
  );
  project.shared = (name) => project.outside(`shared/${name}`);
  project.write(project.shared('.keep'), '');
  project.env.SHARED = project.outside('shared');
  return project;
}

/** Shell text that waits for a file in `$SHARED`. */
export const awaiting = (name) => `until test -e $SHARED/${name}; do sleep 0.05; done`;
