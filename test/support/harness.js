import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { openCairn, workflow } from '../../src/index.ts';
import { createProject } from './project.js';

/**
 * A project with Cairn opened in this process, and a scripted default agent.
 * `answer(turn, context)` gives a reply's text or throws. `turns` holds what the agent was asked.
 */
export async function createHarness({
  files,
  git,
  env,
  config,
  answer = ({ prompt }) => `re: ${prompt}`,
  onEvent,
} = {}) {
  const project = createProject(files, { git, env });
  const turns = [];
  const events = [];
  const harness = {
    ...project,
    turns,
    events,
    answer,
    /** The prompts since the last call. */
    takePrompts: () => turns.splice(0).map(({ prompt }) => prompt),
    notices: () => events.filter(({ notice }) => notice).map(({ text }) => text),
    /** Runs `fn` as the workflow of the run "r", or resumes that run with it. */
    run: (fn, options) => harness.sdk.run(workflow({ name: 'test' }, fn), { id: 'r', ...options }),
    steps: (options) => harness.sdk.steps('r', options),
    /** Interrupts what runs and opens Cairn anew, as another process would. */
    async reopen() {
      await harness.sdk?.close();
      const agents = {
        scripted: { adapter: scripted('scripted') },
        spare: { adapter: scripted('spare') },
        ...config?.agents,
      };
      harness.sdk = await openCairn({
        cwd: project.dir,
        env: project.env,
        config: { agent: 'scripted', ...config, agents },
        onEvent(event, history) {
          events.push(event);
          onEvent?.(event, history);
        },
      });
    },
  };

  let sessions = 0;
  const scripted = (name) => ({
    name,
    keepsSessions: true,
    async turn(turn, context) {
      const sessionId = turn.session?.id ?? `session-${++sessions}`;
      const asked = { ...turn, agent: name, sessionId, env: context.env };
      turns.push(asked);
      context.report({ type: 'session', id: sessionId });
      return { text: await harness.answer(asked, context) };
    },
  });

  await harness.reopen();
  onTestFinished(() => harness.sdk.close());
  return harness;
}

/** For a scripted answer that never comes. */
export function hang({ signal }) {
  return new Promise((_resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
  });
}

export function range(length) {
  return Array.from({ length }, (_, index) => index);
}

/** A harness whose agent carries out the prompts `write FILE TEXT` and `append FILE TEXT`, and only talks otherwise. */
export async function withEditor(options) {
  const h = await createHarness(options);
  h.edit = ({ prompt }, { cwd = h.dir } = {}) => {
    const [, verb, file, text] = /(write|append) (\S+) (\S+)$/.exec(prompt) ?? [];
    if (verb === 'write') h.write(join(cwd, file), text);
    if (verb === 'append') appendFileSync(join(cwd, file), `${text}\n`);
    return text ?? `re: ${prompt}`;
  };
  h.answer = h.edit;
  return h;
}

/** Moves the wall clock alone: timers keep their pace. */
export function skipAhead(ms) {
  const realNow = Date.now;
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);
}
