import { CairnError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { excerpt, shellWord } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { checkOptions, expect } from '../engine/options.ts';
import { performDeclared } from './artifacts/index.ts';
import { type Argument, toArguments } from './command-template.ts';
import {
  checkProcessOptions,
  declareEnv,
  PROCESS_OPTIONS,
  type ProcessOptions,
  queueOf,
  withDefaultTimeout,
} from './process-options.ts';
import { cannotWrite, sandboxIdentity, sandboxOf } from './sandbox.ts';

export interface ExecOptions extends ProcessOptions {
  /** Relative to the workspace. */
  cwd?: string;
  stdin?: string;
  /** With `false`, a non-zero exit is a result like any other. */
  reject?: boolean;
}

export interface ExecResult {
  /** Each less its final newline. Of `stderr`, the last megabyte. */
  stdout: string;
  stderr: string;
  lines: string[];
  exitCode: number;
}

type Stored = Omit<ExecResult, 'lines'>;
type Tag = (strings: TemplateStringsArray, ...values: Argument[]) => Promise<ExecResult>;

const OPTIONS = [...PROCESS_OPTIONS, 'cwd', 'stdin', 'reject'];
const OUTPUT_IN_MESSAGE = 2_000;
const OUTPUT_IN_DETAILS = 100_000;
const RESULT_SCHEMA = {
  type: 'object',
  default: {},
  additionalProperties: false,
  properties: {
    stdout: { type: 'string', default: '' },
    stderr: { type: 'string', default: '' },
    exitCode: { type: 'integer', default: 0 },
  },
};

/** Runs a program with no shell. A value is one whole argument, and an array is several. */
export function exec(strings: TemplateStringsArray, ...values: Argument[]): Promise<ExecResult>;
export function exec(options: ExecOptions): Tag;
export function exec(first: TemplateStringsArray | ExecOptions, ...values: Argument[]): Promise<ExecResult> | Tag {
  if (!isRecord(first)) return execTemplate(first as TemplateStringsArray, values, {});
  return (strings, ...laterValues) => execTemplate(strings, laterValues, first);
}

async function execTemplate(strings: TemplateStringsArray, values: Argument[], options: ExecOptions) {
  expect(
    Array.isArray(strings?.raw),
    'The command of exec',
    'a template',
    strings,
    'Write exec`git log ${file}`, with no parentheses.',
  );
  // JavaScript gives no cooked text for an escape that it does not know, such as the \1 of a sed script.
  const texts = strings.map((text, index) => text ?? strings.raw[index]);
  return await execArguments(toArguments(texts, values), options);
}

export function execArguments(argv: string[], options: ExecOptions): Promise<ExecResult> {
  const branch = Branch.current('exec');
  const {
    pass,
    setting: { workspace },
  } = branch;
  check(options);
  const { cwd = '.', stdin, reject = true } = options;
  const sandbox = sandboxOf(branch, options.sandbox);
  const env = declareEnv(pass, options.env);
  const commandLine = argv.map((word) => shellWord(pass.secrets.mask(word))).join(' ');

  return performDeclared(branch, {
    kind: 'exec',
    identity: { argv, cwd, stdin, reject, sandbox: sandboxIdentity(sandbox), env },
    title: excerpt(commandLine),
    request: { argv, cwd: options.cwd, stdin },
    options: withDefaultTimeout(pass, options),
    site: new Error(),
    external: true,
    files: { workspace, readOnly: cannotWrite(pass, sandbox), onCopy: queueOf(pass, options) !== undefined },
    resultSchema: RESULT_SCHEMA,
    isStale: (since) => since.files,
    admit: (task) => pass.slots.acquire(task.signal),
    async run(task): Promise<Stored> {
      const { attemptOf, executorOf, jobOf } = await import('./attempt.ts');
      // Builds can be quiet for long, so a step that sets its own time limit is held to that alone.
      const silence = options.silence ?? (options.timeout === undefined ? undefined : Infinity);
      const job = { ...jobOf(task, { ...options, silence }, sandbox), argv, stdin, cwd };
      const { stdout, stderr, exitCode, signal } = await executorOf(pass).command(job, attemptOf(task));
      const result = { stdout: chomp(pass.secrets.mask(stdout)), stderr: chomp(stderr), exitCode: exitCode ?? -1 };
      if (exitCode === null || (exitCode !== 0 && reject)) throw failure(commandLine, result, signal);
      task.setback = exitCode !== 0 || undefined;
      return result;
    },
    read(value) {
      const result = value as Stored;
      return { ...result, lines: result.stdout === '' ? [] : result.stdout.split(/\r?\n/) };
    },
  });
}

function check(options: ExecOptions): void {
  checkOptions('exec', options, OPTIONS);
  checkProcessOptions(options);
  for (const name of ['cwd', 'stdin'] as const)
    expect(typeof (options[name] ?? '') === 'string', name, 'a text', options[name]);
}

function failure(commandLine: string, { stdout, stderr, exitCode }: Stored, signal: string | null): CairnError {
  const how = signal ? `was killed by ${signal}` : `exited with code ${exitCode}`;
  const output = [stdout, stderr].filter(Boolean).map((text) => text.slice(-OUTPUT_IN_MESSAGE));
  return new CairnError('COMMAND_FAILED', [`${excerpt(commandLine, 200)} ${how}.`, ...output].join('\n'), {
    details: { exitCode, stdout: stdout.slice(-OUTPUT_IN_DETAILS), stderr: stderr.slice(-OUTPUT_IN_DETAILS) },
  });
}

function chomp(text: string): string {
  return text.endsWith('\n') ? text.slice(0, text.endsWith('\r\n') ? -2 : -1) : text;
}
