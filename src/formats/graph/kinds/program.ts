import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { CairnError } from '../../../core/errors.ts';
import { isRecord } from '../../../core/json.ts';
import { paragraphs } from '../../../core/text.ts';
import { Branch } from '../../../engine/branch.ts';
import { perform } from '../../../engine/perform.ts';
import type { Task } from '../../../engine/task.ts';
import { STEP_VARIABLE } from '../../../executors/access.ts';
import { findProgram } from '../../../process/which.ts';
import { siteOf, withDefaultTimeout } from '../../../steps/process-options.ts';
import { readJson } from '../../json.ts';
import { type Accepted, ENVELOPE_GUIDE, openEnvelope } from '../envelope.ts';
import { asText } from '../expressions.ts';
import { ATTEMPTS, map, text } from '../fields.ts';
import { refuseInjection } from '../inline-code.ts';
import { environmentOf, kind } from '../kind.ts';
import { hasExpression } from '../templates.ts';

/** Linux refuses a longer argument. */
const MAX_ARGUMENT_BYTES = 120_000;
const OUTPUT_IN_MESSAGE = 2_000;

const fields = {
  program: z
    .array(z.string())
    .min(1)
    .describe("A program that works as an agent through wfm's input.json and output.json."),
  prompt: z.string().describe('Its last argument, and the content of prompt.txt.'),
  request: map.describe('The content of input.json.'),
  runDir: text.optional().describe('The folder for those files, if they are to be kept.'),
  ...ATTEMPTS,
};

type Step = z.output<z.ZodObject<typeof fields>>;

interface Request {
  input_envelope?: { global_context?: object; step_context?: object };
  resolved_skills?: { name: string; content: string }[];
  run?: object;
}

export const program = kind({
  fields,
  prepare: (step, { report }) => refuseInjection(step.program, 'program', report),
  preflight({ program: [command = ''] }, { project, history }) {
    if (history.options.mock || history.reason !== 'start' || hasExpression(command)) return;
    if (findProgram(/[\\/]/.test(command) ? resolve(project.cwd, command) : command, project.env)) return;
    throw new CairnError('COMMAND_NOT_FOUND', `There is no program "${command}" that can be run.`, {
      hint: 'Install it, or correct its path and permissions. `--mock` runs without it.',
    });
  },
  run(step, { label, feedback, judged }) {
    const branch = Branch.current('program');
    const { pass, setting } = branch;
    const { program: argv, prompt, request, runDir, ...options } = step;
    // It stands where an agent would, and may well be paid for.
    const simulated = pass.history.options.mock;
    const isCheck = judged !== undefined;
    return perform<Accepted>(branch, {
      kind: 'exec',
      identity: { argv, prompt, request, runDir, feedback, isCheck, simulated },
      title: label,
      request: { argv, prompt },
      options: withDefaultTimeout(pass, options),
      simulated,
      external: true,
      files: { workspace: setting.workspace, readOnly: simulated === true },
      resultSchema: { type: 'object', default: {}, properties: { output: { default: {} } } },
      isStale: (since, record) => since.files && !record.result!.wrote,
      admit: (task) => pass.slots.acquire(task.signal),
      run: async (task) => openEnvelope(simulated ? {} : await exchange(task, step, feedback), { isCheck }),
    });
  },
});

/** Writes the request, runs the program, and gives its envelope. */
async function exchange(task: Task, step: Step, feedback: string | undefined): Promise<unknown> {
  const { pass, key } = task;
  const cwd = task.effect.files!.workspace.dir;
  mkdirSync(pass.scratchDir, { recursive: true, mode: 0o700 });
  const dir = step.runDir ? resolve(cwd, step.runDir) : mkdtempSync(join(pass.scratchDir, 'program-'));
  const [inputPath, outputPath] = [join(dir, 'input.json'), join(dir, 'output.json')];
  const write = (name: string, content: string) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
    return join(dir, name);
  };

  const request: Request = step.request;
  const prompt = paragraphs(
    asText(step.prompt),
    feedback && `This is another try. ${feedback}`,
    `The whole request is in ${inputPath}.`,
    `To give more than a text, write JSON with execution_status, qa_routing and mutated_payload to ${outputPath}. ${ENVELOPE_GUIDE}`,
  );
  rmSync(outputPath, { force: true });
  write('input.json', JSON.stringify(completed(request, pass.run.id, dir, feedback), null, 2));
  const promptPath = write('prompt.txt', prompt);
  const skills = (request.resolved_skills ?? []).flatMap(({ name, content }, index) => [
    '--skill',
    write(`skills/${index}-${name.replace(/[^\w.-]/g, '-')}/SKILL.md`, content),
  ]);
  const fits = Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES && !prompt.includes('\0');
  const argv = [...step.program.map(asText), ...skills, fits ? prompt : `@${promptPath}`];

  const { runCommand } = await import('../../../executors/local.ts');
  const own = {
    WFM_PI_INPUT_FILE: inputPath,
    WFM_PI_OUTPUT_FILE: outputPath,
    [STEP_VARIABLE]: `${pass.run.id}/${key}`,
  };
  const site = siteOf(task, { silence: Infinity }, cwd, { ...pass.project.env, ...environmentOf(own, feedback) });
  const { stdout, stderr, exitCode, signal } = await runCommand({ argv }, site);
  const [command] = argv;
  if (exitCode !== 0) {
    const said = [pass.secrets.mask(stdout), stderr]
      .map((each) => each.trim().slice(-OUTPUT_IN_MESSAGE))
      .filter(Boolean);
    const how = signal ? `was killed by ${signal}` : `exited with code ${exitCode}`;
    throw new CairnError('COMMAND_FAILED', [`${command} ${how}.`, ...said].join('\n'), { details: { exitCode } });
  }
  if (!existsSync(outputPath)) return { mutated_payload: { response: stdout.trim(), command, exitStatus: 0 } };
  const envelope = readJson(outputPath);
  return isRecord(envelope) && !isRecord(envelope.mutated_payload) ? { ...envelope, mutated_payload: {} } : envelope;
}

/** Adds what differs from one attempt or run to the next, and so must not be part of the step's key. */
function completed(request: Request, runId: string, runDir: string, feedback: string | undefined): Request {
  const { global_context, step_context, ...rest } = request.input_envelope ?? {};
  return {
    ...request,
    input_envelope: {
      global_context: { workflow_id: runId, ...global_context },
      step_context: { ...step_context, feedback_reason: feedback },
      ...rest,
    },
    run: { ...request.run, runDir },
  };
}
