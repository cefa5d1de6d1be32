import { DatabaseSync } from '@photostructure/sqlite';
import { onTestFinished } from 'vitest';
import { createProject, until } from '../support/project.js';

/** Answers "re: PROMPT". Until `release()`, a prompt that begins with "fail" fails and one with "hang" ignores SIGTERM. */
const AGENT = `prompt=$(cat)
echo "$prompt" | head -n 1 >> "$HOME/calls"
[ -e "$HOME/released" ] || case "$prompt" in
  fail*) echo 'it broke' >&2; exit 1 ;;
  hang*) trap '' TERM; echo working >&2; echo $$ >> "$HOME/pids"; until [ -e "$HOME/released" ]; do sleep 0.05; done ;;
esac
printf 're: %s' "$prompt"`;

/** A project whose default agent is the script above. */
export function projectWithAgent(files = {}, options = {}) {
  const project = createProject(
    { 'agent.sh': AGENT, 'cairn.config.json': { agent: 'command:sh agent.sh' }, ...files },
    options,
  );
  return Object.assign(project, {
    calls: () => project.lines(`${project.home}/calls`),
    release: () => project.write(`${project.home}/released`, ''),
    hangingAgent: async () => Number(await until(() => project.lines(`${project.home}/pids`).at(-1))),
  });
}

export function flow(body, meta = '') {
  return `import { agent, exec, log, parallel, phase, step, workflow } from 'cairnflow';
import { z } from 'zod';
export default workflow({ name: 'flow', ${meta} }, async (input) => {
${body}
});
`;
}

export function openJournal(project) {
  const database = new DatabaseSync(project.path('.cairn/journal.db'));
  onTestFinished(() => database.isOpen && database.close());
  return database;
}
