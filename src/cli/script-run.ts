import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { badUsage } from '../core/errors.ts';
import type { RunOptions } from '../core/events.ts';
import { isRecord } from '../core/json.ts';
import type { Summary } from '../core/summary.ts';
import { parseJson } from '../formats/json.ts';
import { plainScript } from '../formats/plain-script.ts';
import { Store } from '../operations/context.ts';
import { inProject, launch } from '../operations/launch.ts';
import { newRunId } from '../operations/running.ts';
import { replaceFile } from '../workspace/replace-file.ts';
import { isFile, readText } from '../workspace/text-file.ts';
import { dedicate } from './dedicate.ts';
import { reportError } from './errors.ts';
import { exitCodeOf } from './exit-codes.ts';
import { openProgress } from './progress.ts';
import { describeRun } from './summary.ts';
import { exit, painter, writeErr } from './terminal.ts';

/** Makes this Node process a run of the script that it was started with. Resolves once steps can be asked for. */
export function startScriptRun(): Promise<void> {
  return new Promise((onReady) => void runScript(onReady).catch(reportError).then(exit));
}

async function runScript(onReady: () => void): Promise<number> {
  const store = new Store({});
  const [, main = 'script', ...argv] = process.argv;
  const file = isFile(main) ? realpathSync(main) : undefined;
  const { WF_JOURNAL: pointer, WF_CONCURRENCY: concurrency } = process.env;
  const id = pointer ? runIdIn(pointer) : newRunId();
  const options: RunOptions = { file: file && inProject(store.root, file), argv };
  if (concurrency) options.concurrency = wholeNumber('WF_CONCURRENCY', concurrency);

  let hasBegun = false;
  const workflow = plainScript(file ?? main, () => {
    // The script cannot be taken from the top again within its own process.
    if (hasBegun) drive.interrupt();
    hasBegun = true;
    onReady();
    return file === main ? topLevelOf(main) : undefined;
  });
  const progress = await openProgress(store);
  const drive = await launch(
    { id, options },
    { store, dedicated: true, observer: progress, workflows: new Map([[id, workflow]]) },
  );
  const conclude = (summary: Summary) => {
    progress.stop();
    writeErr(`${describeRun(summary, painter(process.stderr))}\n`);
    // A script that chose its own exit code keeps it.
    return (process.exitCode = (summary.status === 'failed' && Number(process.exitCode)) || exitCodeOf(summary));
  };
  progress.start(drive, workflow);
  dedicate(drive, conclude);
  const exitCode = conclude(await drive.summary);
  await store.close();
  return exitCode;
}

/** Settles with the script's top level, so that an `await` that hangs is no success. Node does not run a module twice. */
function topLevelOf(file: string): Promise<unknown> | undefined {
  const isTheModule = /\.m?js$/.test(file) && /\bfrom\s*['"]cairnflow\/script/.test(readFileSync(file, 'utf8'));
  return isTheModule ? import(pathToFileURL(file).href) : undefined;
}

/** `WF_JOURNAL` names a JSON file. Cairn notes the run in it, so keeping the file resumes and deleting it starts anew. */
function runIdIn(pointer: string): string {
  const text = existsSync(pointer) ? readText(pointer).trim() : '';
  const content = text === '' ? {} : parseJson(text, pointer);
  if (!isRecord(content)) throw badUsage(`WF_JOURNAL names ${pointer}, which is not a journal.`, 'Name a new file.');
  if (typeof content.cairnRun === 'string') return content.cairnRun;

  if (Object.keys(content).length > 0)
    writeErr(`note: ${pointer} holds another tool's answers. They stay in it, and are not reused.\n`);
  const cairnRun = newRunId();
  replaceFile(pointer, `${JSON.stringify({ ...content, cairnRun })}\n`);
  return cairnRun;
}

function wholeNumber(name: string, text: string): number {
  if (/^\s*[1-9]\d*\s*$/.test(text)) return Number(text);
  throw badUsage(`${name} must be a whole number from 1 up, but is "${text}".`, `Unset ${name}, or mend it.`);
}
