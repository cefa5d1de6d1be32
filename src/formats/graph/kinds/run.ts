import { z } from 'zod';
import { CairnError, hasCode } from '../../../core/errors.ts';
import { SHELL } from '../../../process/shell.ts';
import { execArguments, type ExecOptions } from '../../../steps/exec.ts';
import { isEnvelope, openEnvelope, rejection, trailingJson } from '../envelope.ts';
import { asText } from '../expressions.ts';
import { ARTIFACTS, jsonSchema, PROCESS, scalar, text } from '../fields.ts';
import { refuseInjection, RUNS_AS_CODE, takesData } from '../inline-code.ts';
import { environmentOf, kind } from '../kind.ts';
import { OPENING } from '../templates.ts';
import { fitted } from './validate.ts';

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
    if (typeof command !== 'string') refuseInjection(command, 'run', report);
    else if (takesData(command)) report(['run'], RUNS_AS_CODE, { quote: OPENING });
  },
  async run({ run: command, stdin, env, schema, envelope, ...options }, { label, feedback, judged }) {
    const argv = typeof command === 'string' ? [...SHELL, command] : command.flat().map(asText);
    const given = {
      ...options,
      label,
      // Without an envelope, the exit code is a check's only way to say no.
      reject: judged && !envelope ? true : options.reject,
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
    if (envelope && !isEnvelope(json))
      throw new CairnError('INVALID_OUTPUT', 'The JSON that it printed is no envelope: it has no `execution_status`.');
    const { output, yields } = envelope ? openEnvelope(json, { isCheck: judged !== undefined }) : { output: json };
    return { output: schema ? fitted(schema, output) : output, yields, more };
  },
});
