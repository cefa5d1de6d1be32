import { badUsage, CairnError, type ErrorData, fromErrorData, toErrorData } from '../core/errors.ts';
import { readJson } from '../formats/json.ts';
import { toKebabCase } from '../operations/running.ts';
import type { Detour } from './commands.ts';
import { reportError } from './errors.ts';
import type { Request } from './program.ts';
import { jsonLine, printable, writeOut } from './terminal.ts';

type Flags = Record<string, string | undefined>;
type Answer = Record<string, unknown>;

const CONNECTION = ['url', 'token', 'sessionFile', 'runId', 'run'];
const DECISION = ['step', 'hash', 'actor', 'note', 'source'];
/** The commands that only read, with their flags. */
const READS: Record<string, string[]> = {
  status: ['step'],
  logs: ['step', 'limit', 'cursor'],
  events: ['since', 'limit', 'includeLogs'],
};

/** Sends a command to a server. As with wfm, it exits with 0 if the request succeeded, and else with 1. */
export const askServer: Detour = async (request) => {
  try {
    const answer = await send(request);
    const isData = request.json || request.name in READS;
    writeOut(isData ? jsonLine(answer) : printable(`${answer.decision} ${answer.label ?? ''}`.trim()) + '\n');
    return 0;
  } catch (error) {
    reportError(error, request.json);
    return 1;
  }
};

async function send({ name, input }: Request): Promise<Answer> {
  const flags = input as Flags;
  const taken = [...CONNECTION, ...(READS[name] ?? DECISION)];
  const stray = Object.keys(flags).find((flag) => flags[flag] !== undefined && !taken.includes(flag));
  if (stray)
    throw badUsage(`--${toKebabCase(stray)} cannot be sent to a server.`, 'Leave it out, or POST to /operations/NAME.');

  const { step, hash, actor, note, source = 'cli', limit, cursor, since, includeLogs } = flags;
  const { call, runId: attached } = connect(flags);
  const runId = flags.runId ?? flags.run ?? attached ?? Object((await call('/session')).run).runId;
  if (runId === undefined && name === 'status') return call('/runs');
  if (runId === undefined) throw badUsage('That server has all the runs of a project.', 'Name one with `--run-id ID`.');

  const run = `/runs/${encodeURIComponent(runId)}`;
  if (name === 'status') return call(step === undefined ? run : `${run}/steps/${encodeURIComponent(step)}`);
  if (name === 'logs') return call(`${run}/logs?${query({ stepKey: step, limit, cursor })}`);
  if (name === 'events') return call(`${run}/events/list?${query({ sinceSequence: since, limit, includeLogs })}`);
  return call(`${run}/${name}`, { stepKey: step, hash, actor, note, source });
}

function connect({ url: givenUrl, token: givenToken, sessionFile }: Flags) {
  const { env } = process;
  const saved: Flags = sessionFile === undefined ? {} : Object(readJson(sessionFile));
  const url = givenUrl ?? saved.baseUrl ?? (env.CAIRN_URL || env.WFM_RUNNER_URL);
  const token = givenToken ?? saved.attachToken ?? (env.CAIRN_TOKEN || env.WFM_RUNNER_TOKEN);
  if (!url || !token)
    throw badUsage(
      `The server's ${url ? 'token' : 'address'} is missing.`,
      'Give --url and --token, or --session-file.',
    );

  async function call(path: string, body?: object): Promise<Answer> {
    const { ok, answer } = await fetch(url!.replace(/\/+$/, '') + path, {
      method: body ? 'POST' : 'GET',
      headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
      body: body && JSON.stringify(body),
      redirect: 'error',
    })
      .then(async (response) => ({ ok: response.ok, answer: Object(await response.json()) }))
      .catch((error: Error) => {
        throw new CairnError('NO_SERVER', `No Cairn answers at ${url}: ${toErrorData(error.cause ?? error).message}`, {
          hint: 'The API of a run ends with the run. In its project, `cairn status` still shows it.',
        });
      });
    if (ok) return answer;
    const { error, code = error, message, hint, place } = answer;
    throw fromErrorData({ code: String(code), message: String(message), hint, place } satisfies ErrorData);
  }
  return { call, runId: saved.runId };
}

function query(values: Flags): URLSearchParams {
  return new URLSearchParams(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
