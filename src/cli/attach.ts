import { randomUUID } from 'node:crypto';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { badUsage, CairnError, toErrorData } from '../core/errors.ts';
import type { Drive } from '../engine/drive.ts';
import { listen } from '../server/listen.ts';
import { replaceFile } from '../workspace/replace-file.ts';
import type { Detour } from './commands.ts';
import { writeErr } from './terminal.ts';

/** Runs a workflow with the HTTP API beside it, for as long as the run lasts. */
export const attach: Detour = async ({ input: { port = 0, sessionFile, ...input } }, context, carryOut) => {
  if (input.detach)
    throw badUsage(
      'A detached run has no API of its own.',
      'Leave out --detach, or reach the run through `cairn serve`.',
    );
  const file = sessionFile === undefined ? undefined : resolve(sessionFile as string);
  if (file) checkWritable(file);
  let drive: Drive | undefined;
  const { store, observer } = context;
  const { session, token, close } = await listen({ port: port as number }, { store }, () => drive?.run.id ?? '');
  const { baseUrl, pid, startedAt } = session;
  const save = (ending?: object) =>
    file && writeSession(file, { baseUrl, attachToken: token, runId: drive!.run.id, pid, startedAt, ...ending });

  try {
    return await carryOut(input, {
      ...context,
      observer: {
        onEvent: observer?.onEvent?.bind(observer),
        onActivity: observer?.onActivity?.bind(observer),
        staysOpen: () => drive?.pass.history.options.onWait !== 'fail',
      },
      onDrive(started, workflow) {
        drive = started;
        save();
        writeErr(`Attach API: ${baseUrl} (token ${token})\n`);
        context.onDrive?.(started, workflow);
      },
    });
  } finally {
    await close();
    if (drive) save({ endedAt: new Date().toISOString(), status: drive.pass.history.status });
  }
};

/** Nobody else may read the token. */
function writeSession(file: string, session: object): void {
  replaceFile(file, `${JSON.stringify(session, null, 2)}\n`, { mode: 0o600 });
}

function checkWritable(file: string): void {
  try {
    const draft = `${file}.${randomUUID()}`;
    if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new CairnError('EISDIR', file);
    writeFileSync(draft, '');
    rmSync(draft);
  } catch (error) {
    throw badUsage(
      `Cannot write the session file ${file}: ${toErrorData(error).code}.`,
      'Name a file in a folder that exists.',
    );
  }
}
