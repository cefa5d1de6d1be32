import { z } from 'zod';
import { CairnError, hasCode } from '../../../core/errors.ts';
import { execArguments, type ExecOptions } from '../../../steps/exec.ts';
import { openEnvelope, rejection, trailingJson } from '../envelope.ts';
import { ARTIFACTS, jsonSchema, PROCESS, scalar, text } from '../fields.ts';
import { environmentOf, kind } from '../kind.ts';
import { asText, hasExpression, OPENING } from '../templates.ts';
import { fitted } from './validate.ts';

export const SHELL = process.platform === 'win32' ? ['powershell', '-NoProfile', '-Command'] : ['sh', '-e', '-c'];

/** Programs, and the flags after which they take an argument as code. */
const INTERPRETERS: [program: RegExp, flag: RegExp][] = [
  [/^(?:(?:ba|da|z|k|a|fi)?sh|python[\d.]*)$/, /^-[a-z]*c[a-z]*$/],
  [/^(?:node|bun|perl|ruby)$/, /^(?:-[a-z]*[ep]|--eval|--print)$/],
  [/^(?:pwsh|powershell|cmd)$/, /^(?:-c|-command|\/[ck])$/],
];

export const run = kind({
  fields: {
    run: z.union([text, z.array(scalar).min(1)]).describe('Shell text with no expressions, or a list of arguments.'),
    stdin: z.unknown().optional().describe('What it reads. Anything but a text is given as JSON.'),
    reject: z.boolean().optional().describe('With false, a non-zero exit is a result like any other.'),
    schema: jsonSchema.optional().describe('It prints JSON that fits this schema.'),
    envelope: z.boolean().optional().describe('It prints an envelope, which can send work back.'),
    ...PROCESS,
    ...ARTIFACTS,
  },
  verbatim: ['schema', 'sandbox'],
  gives: ['stdout', 'stderr', 'lines', 'exitCode'],
  prepare({ run: command }, { report }) {
    const index = typeof command === 'string' ? undefined : indexOfCode(command.map(String));
    if (!hasExpression(index === undefined ? command : command[index])) return;
    report(
      index === undefined ? ['run'] : ['run', index],
      'An expression inside shell text or a script would run as code. Pass the value through `env` or `stdin`, or as a whole argument of a `run` list.',
      { quote: OPENING },
    );
  },
  async run({ run: command, stdin, env, schema, envelope, ...options }, { label, feedback, judged }) {
    const argv = typeof command === 'string' ? [...SHELL, command] : command.flat().map(asText);
    const given = {
      ...options,
      label,
      stdin: stdin === undefined ? stdin : asText(stdin),
      env: environmentOf(env, feedback),
    };
    const more = await execArguments(argv, given as ExecOptions).catch((error: CairnError) => {
      throw judged && hasCode(error, 'COMMAND_FAILED') ? rejection('RETRY_CURRENT', error.message, error) : error;
    });
    if (!envelope && !schema) return { output: more.stdout, more };

    const json = trailingJson(more.stdout);
    if (json === undefined)
      throw new CairnError('INVALID_OUTPUT', 'Neither what it printed nor its last line is JSON.');
    const { output, yields } = envelope ? openEnvelope(json, { isCheck: judged !== undefined }) : { output: json };
    return { output: schema ? fitted(schema, output) : output, yields, more };
  },
});

/** The place of the argument that an interpreter would run, or -1. */
function indexOfCode(argv: string[]): number {
  for (const [at, word] of argv.entries()) {
    const name = word.toLowerCase().replace(/^.*[\\/]|\.exe$/g, '');
    const flag = INTERPRETERS.find(([program]) => program.test(name))?.[1];
    const flagAt = flag ? argv.findIndex((each, index) => index > at && flag.test(each.toLowerCase())) : -1;
    if (flagAt !== -1) return argv.findIndex((each, index) => index > flagAt && !/^-[\w-]+$/.test(each));
  }
  return -1;
}
