import { MAX_TIMER_MS, toMilliseconds } from '../core/duration.ts';
import { toErrorData } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { excerpt } from '../core/text.ts';
import { runProcess } from '../process/run.ts';
import { Secrets } from '../process/secrets.ts';
import { SHELL } from '../process/shell.ts';
import type { Notification } from './notification.ts';

const DEFAULT_TIMEOUT = '10s';
const KEPT_STDERR = 1000;

/** Sends through the configured command and webhook, and gives what went wrong. It never throws. */
export async function send(given: Notification, project: Project): Promise<string[]> {
  const { command, webhook, timeout = DEFAULT_TIMEOUT } = project.config.notify ?? {};
  const url = webhook?.startsWith('$') ? project.env[webhook.slice(1)] : webhook;
  // The address of a chat's webhook is all that it takes to write there.
  const secrets = new Secrets({ ...project.env, WEBHOOK_SECRET: url });
  const notification = secrets.maskData(given);
  const attempt = async (channel: string, work: (signal: AbortSignal) => Promise<void>) => {
    let signal: AbortSignal | undefined;
    try {
      signal = AbortSignal.timeout(Math.min(Math.ceil(toMilliseconds(timeout, 'notify.timeout')), MAX_TIMER_MS));
      await work(signal);
      return [];
    } catch (error) {
      const cause = signal?.aborted
        ? `it took more than ${timeout}`
        : toErrorData(Object(error).cause ?? error).message;
      return [`The notify ${channel} failed: ${excerpt(secrets.mask(cause), 300)}`];
    }
  };
  const problems = await Promise.all([
    command ? attempt('command', (signal) => runCommand(command, notification, project, signal)) : [],
    webhook ? attempt('webhook', (signal) => post(url ?? notSet(webhook), notification, signal)) : [],
  ]);
  return problems.flat();
}

async function runCommand(line: string | string[], news: Notification, { root, env }: Project, signal: AbortSignal) {
  const [command, ...args] = typeof line === 'string' ? [...SHELL, line] : line;
  let stderr = '';
  const { exitCode, signal: killer } = await runProcess({
    command: command!,
    args,
    cwd: root,
    env: {
      ...env,
      CAIRN_EVENT: news.event,
      CAIRN_TEXT: news.text.replace(/\p{Cc}/gu, ' '),
      CAIRN_RUN_ID: news.runId ?? '',
      CAIRN_STATUS: news.status ?? '',
    },
    stdin: `${JSON.stringify(news)}\n`,
    signal,
    onStdout() {},
    onStderr(text) {
      if (stderr.length < KEPT_STDERR) stderr += text;
    },
  });
  if (exitCode !== 0) throw new Error(`it ended with ${exitCode ?? killer}. ${stderr}`);
}

async function post(url: string, news: Notification, signal: AbortSignal): Promise<void> {
  // Chats show `text`, and would read <!channel> or <address|words> in an agent's label as markup.
  const text = news.text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...news, text }),
    redirect: 'manual',
    signal,
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}.`);
}

function notSet(variable: string): never {
  throw new Error(`${variable} is not set.`);
}
