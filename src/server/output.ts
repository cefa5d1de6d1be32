import { existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import { activityFile, stepLogFile } from '../executors/step-log.ts';
import { findStep, type Found } from '../operations/find.ts';
import { readingOf } from './readings.ts';

const MAX_PAGE_BYTES = 1024 * 1024;
const TAIL_BYTES = 48 * 1024;
const NEWLINE = 10;

/** What steps printed, line by line. The cursor counts bytes, through the steps' logs in the order of the steps. */
export async function pageOfOutput({ journal, run }: Found, step: string | undefined, cursor: number, limit: number) {
  const { history } = readingOf({ journal, run });
  const logs = (step === undefined ? [...history.steps.keys()] : [findStep(run, history, step).key])
    .map((stepKey) => ({ stepKey, file: stepLogFile(journal.dirOf(run), stepKey) }))
    .filter(({ file }) => existsSync(file));
  const items = [];
  let position = cursor;
  let end = 0;
  for (const { stepKey, file } of logs) {
    const { size, mtime } = statSync(file);
    const start = end;
    end += size;
    const length = Math.min(end, cursor + MAX_PAGE_BYTES) - position;
    if (position < start || length <= 0 || items.length === limit) continue;
    const bytes = await readPart(file, position - start, length);
    for (const line of linesOf(bytes, position + length === end, position === cursor)) {
      if (items.length === limit) break;
      const occurredAt = mtime.toISOString();
      items.push({ id: String(position), runId: run.id, stepKey, stream: 'stdout', text: String(line), occurredAt });
      position += line.length;
    }
  }
  return { items, nextCursor: position < end ? String(position) : null, position };
}

/** The end of what a step printed, and of what its agent was seen to do. */
export async function tailOfOutput({ journal, run }: Found, stepKey: string) {
  const runDir = journal.dirOf(run);
  const [printed, noted] = await Promise.all([
    tailOf(stepLogFile(runDir, stepKey)),
    tailOf(activityFile(runDir, stepKey)),
  ]);
  // A kill may have cut a line short.
  const lines = noted.text.match(/^\{"at":\d+,"text":"(?:[^"\\\n]|\\.)*"\}$/gm) ?? [];
  return { ...printed, activity: lines.map((line): { at: number; text: string } => JSON.parse(line)) };
}

async function tailOf(file: string) {
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const start = Math.max(0, size - TAIL_BYTES);
  const text = size > 0 ? String(await readPart(file, start, size - start)) : '';
  return { text: stripVTControlCharacters(start > 0 ? text.replace(/^.*\n(?=.)/, '') : text), isCut: start > 0 };
}

/** An unfinished line is left to the next page, unless it fills this one. Then it is cut between two characters. */
function* linesOf(bytes: Buffer, isWhole: boolean, opensPage: boolean): Generator<Buffer> {
  let start = 0;
  for (let end; (end = bytes.indexOf(NEWLINE, start) + 1) > 0; start = end) yield bytes.subarray(start, end);
  if (isWhole && start < bytes.length) yield bytes.subarray(start);
  else if (opensPage && start === 0) {
    const lastCharacter = bytes.findLastIndex((byte) => byte >> 6 !== 0b10);
    yield bytes.subarray(0, lastCharacter > 0 ? lastCharacter : undefined);
  }
}

async function readPart(file: string, position: number, length: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}
