import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, AgentEvent, Confinement, Environment, Reply, Turn } from '../agents/agent.ts';
import type { Pool } from '../agents/warm/pool.ts';
import { MAX_RESULT_LENGTH, tooLarge } from '../core/result.ts';
import { type Exit, runProcess } from '../process/run.ts';
import type { Secrets } from '../process/secrets.ts';
import type { Bounds, Needs } from './confinement.ts';
import { StepLog, stepLogFile } from './step-log.ts';

const STDERR_KEPT = 1024 * 1024;

/** Where, and under what limits, one attempt runs. */
export interface Site {
  stepKey: string;
  cwd: string;
  env: Environment;
  signal: AbortSignal;
  silenceMs: number;
  runDir: string;
  scratchDir: string;
  secrets: Secrets;
  /** Absent for an attempt that has the user's own access. */
  bounds?: Bounds;
  pool?: Pool;
}

export interface Command {
  argv: readonly string[];
  stdin?: string;
}

export function runCommand({ argv: [command = '', ...args], stdin }: Command, site: Site) {
  return withLog(site, async (log): Promise<Exit & { stdout: string; stderr: string }> => {
    const { cwd, env, signal, silenceMs } = site;
    const [logStdout, logStderr] = [log.stream(), log.stream()];
    let stdout = '';
    let stderr = '';
    // Masked before it is cut, so that the cut cannot leave half a secret.
    const stderrTail = site.secrets.stream((text) => {
      stderr += text;
      if (stderr.length > 2 * STDERR_KEPT) stderr = stderr.slice(-STDERR_KEPT);
    });
    const onStdout = (text: string) => {
      logStdout(text);
      stdout += text;
      if (stdout.length > MAX_RESULT_LENGTH) throw tooLarge("command's output");
    };
    const onStderr = (text: string) => {
      logStderr(text);
      stderrTail.write(text);
    };
    const program = { command, args, cwd, env };
    const exit = await within(site, {}, (confinement) =>
      runProcess({ ...(confinement?.wrap?.(program) ?? program), stdin, signal, silenceMs, onStdout, onStderr }),
    );
    stderrTail.end();
    return { ...exit, stdout, stderr: stderr.slice(-STDERR_KEPT) };
  });
}

export function runTurn(agent: Agent, turn: Turn, site: Site, report: (event: AgentEvent) => void): Promise<Reply> {
  return withLog(site, async (log) => {
    const { cwd, env, signal, silenceMs } = site;
    const stateDir = join(site.runDir, 'agents');
    for (const dir of [stateDir, site.scratchDir]) mkdirSync(dir, { recursive: true, mode: 0o700 });
    const scratchDir = mkdtempSync(join(site.scratchDir, 'turn-'));
    try {
      const mask = (text: string) => site.secrets.mask(text);
      const context = { cwd, env, signal, silenceMs, scratchDir, stateDir, report, mask, log: log.stream() };
      const needs = site.bounds?.bubblewrap ? (await import('./needs.ts')).needsOf(agent, turn, context) : {};
      return await within(site, needs, (confinement) => agent.turn(turn, { ...context, confinement, pool: site.pool }));
    } finally {
      rmSync(scratchDir, { recursive: true, force: true });
    }
  });
}

export async function withLog<T>({ runDir, stepKey, secrets }: Site, work: (log: StepLog) => Promise<T>): Promise<T> {
  const log = new StepLog(stepLogFile(runDir, stepKey), secrets);
  try {
    return await work(log);
  } finally {
    log.close();
  }
}

async function within<T>({ bounds }: Site, needs: Needs, work: (confinement?: Confinement) => Promise<T>): Promise<T> {
  return bounds ? (await import('./confinement.ts')).confine(bounds, needs, work) : work();
}
