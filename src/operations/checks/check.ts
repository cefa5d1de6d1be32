import { toErrorData } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { runProcess } from '../../process/run.ts';
import type { Program } from '../../process/types.ts';
import type { Check } from '../doctor.ts';

const PROBE_MS = 20_000;

export type Finding = Omit<Check, 'name'>;

/** Whatever `look` throws would stop a run too. */
export async function check(name: string, look: () => Promise<Finding> | Finding): Promise<Check> {
  try {
    return { name, ...(await look()) };
  } catch (error) {
    return failedCheck(name, error);
  }
}

export function failedCheck(name: string, error: unknown): Check {
  const { message, place, hint } = toErrorData(error);
  return { name, status: 'failed', detail: place ? `${message}\nat ${place}` : message, fix: hint };
}

/** Runs a program that costs nothing, and gives the first line that it prints or why it could not. */
export async function probe(program: Program): Promise<{ works: boolean; said: string }> {
  const printed = { stdout: '', stderr: '' };
  try {
    const { exitCode } = await runProcess({
      ...program,
      signal: AbortSignal.timeout(PROBE_MS),
      onStdout: (text) => (printed.stdout ||= text),
      onStderr: (text) => (printed.stderr ||= text),
    });
    return { works: exitCode === 0, said: excerpt((printed.stdout || printed.stderr).trim().split('\n')[0]!, 120) };
  } catch (error) {
    return { works: false, said: toErrorData(error).message };
  }
}
