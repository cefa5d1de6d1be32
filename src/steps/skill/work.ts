import { CairnError } from '../../core/errors.ts';
import { fromJsonText, toJsonText } from '../../core/result.ts';
import { validateJson } from '../../core/schema/validate-json.ts';
import type { Branch } from '../../engine/branch.ts';
import { expect } from '../../engine/options.ts';
import { SHELL } from '../../process/shell.ts';
import { askAgent } from '../agent/agent.ts';
import { type AgentOptions, checkAgentOptions } from '../agent/options.ts';
import { loadSkill, type Skill } from '../agent/skills.ts';
import { execArguments } from '../exec.ts';
import { gate } from '../gate.ts';
import { cannotWrite, sandboxOf } from '../sandbox.ts';
import { type Contract, readContract } from './contract.ts';

const MAX_ROUNDS = 3;
const RETRIES = 2;
const OUTPUT_IN_MESSAGE = 4_000;
const VERDICT = {
  type: 'object',
  properties: { complete: { type: 'boolean' }, reason: { type: 'string' } },
  required: ['complete', 'reason'],
} as const;

/** A gate if its effect is external, the agent's work, and then the checks of it: all ordinary steps. */
export async function performSkill(
  branch: Branch,
  reference: string,
  given: unknown,
  asked: AgentOptions,
): Promise<unknown> {
  checkAgentOptions(asked, branch.pass.project.config);
  const skill = loadSkill(branch, reference);
  const contract = readContract(skill.dir);
  const input = checkedInput(skill, contract, given);
  const options = optionsFor(branch, reference, contract, { label: skill.name, ...asked });
  const task = [
    `Carry out the skill "${skill.name}".`,
    ...(input === undefined ? [] : [`Its input:\n${JSON.stringify(input, null, 2)}`]),
  ];
  if (contract.effect === 'external') {
    const proposal = { skill: skill.name, hash: skill.hash, effect: 'external', input, needs: contract.needs };
    await gate(
      `Let ${options.label} act outside the project`,
      { proposal, phase: options.phase },
      { aliases: [options.label!] },
    );
  }

  const checks =
    contract.output && asked.schema ? [(_: unknown, answer: unknown) => checkOutput(contract, answer)] : [];
  for (let round = 1, feedback: string[] = []; ; round++) {
    let isSimulated = false;
    const answer = await askAgent([...task, ...feedback].join('\n\n'), options, {
      performs: skill,
      checks,
      onAnswer: (_stored, { info }) => void (isSimulated = info.simulated === true),
    });
    // A simulated agent has done nothing that could be checked.
    const fault = isSimulated ? undefined : await faultIn(answer, { skill, contract, input, options });
    if (fault === undefined) return answer;
    if (contract.recovery !== 'repair' || options.once || round === MAX_ROUNDS) {
      throw new CairnError('SKILL_INCOMPLETE', `The skill ${skill.name} did not complete. ${fault}`, {
        hint: `Mend that and resume the run, or have it done again with \`--redo '${options.label}*'\`.`,
      });
    }
    feedback = [`This is try ${round + 1}, since the last was not complete. ${fault}`];
  }
}

function checkedInput({ name }: Skill, { input: schema }: Contract, given: unknown): unknown {
  const input = fromJsonText(toJsonText(given, 'input', { exact: false }));
  const checked = schema ? validateJson(schema, input ?? (schema.type === 'object' ? {} : null)) : { value: input };
  if ('value' in checked) return checked.value;
  throw new CairnError('INVALID_INPUT', `The input does not fit the skill ${name}: ${checked.problems.join('; ')}.`, {
    hint: `\`cairn skill inspect ${name}\` shows what it takes.`,
  });
}

function optionsFor(branch: Branch, reference: string, contract: Contract, asked: AgentOptions): AgentOptions {
  const { effect, recovery = effect === 'external' ? 'reconcile' : 'stop', output, needs } = contract;
  const sandbox = asked.sandbox ?? (effect === 'read' ? 'readonly' : undefined);
  if (effect === 'read')
    expect(
      cannotWrite(branch.pass, sandboxOf(branch, sandbox)),
      'The sandbox of a skill that reads',
      'one that cannot write',
      sandbox,
    );
  const variables = (needs?.env ?? []).flatMap((name) => {
    const value = branch.pass.project.env[name];
    return value ? [[name, value]] : [];
  });
  return {
    ...(recovery === 'retry' && { retries: RETRIES }),
    ...asked,
    // Asking again for a better answer could make the agent act again.
    ...(recovery === 'reconcile' && { once: true, retries: 0, repairs: 0 }),
    ...(variables.length > 0 && { env: { ...Object.fromEntries(variables), ...asked.env } }),
    sandbox,
    schema: asked.schema ?? output,
    skills: [reference, ...(asked.skills ?? [])],
  };
}

function checkOutput({ output }: Contract, answer: unknown): void {
  const checked = validateJson(output!, answer);
  if ('problems' in checked)
    throw new CairnError('CHECK_FAILED', `The answer does not fit the skill's output: ${checked.problems.join('; ')}.`);
}

interface Work {
  skill: Skill;
  contract: Contract;
  input: unknown;
  options: AgentOptions;
}

async function faultIn(output: unknown, { skill, contract, input, options }: Work): Promise<string | undefined> {
  const { run, review } = contract.completion ?? {};
  const { label, phase, signal, using, model, sandbox } = options;
  const work = JSON.stringify({ input, output });
  if (run) {
    const env = { ...options.env, SKILL_DIR: skill.dir, SKILL_HASH: skill.hash };
    const settings = { label: `${label}: check`, phase, signal, env, stdin: work, reject: false };
    const { exitCode, stdout, stderr } = await execArguments([...SHELL, run], { ...settings, sandbox });
    const printed = [stdout, stderr].filter(Boolean).join('\n').slice(-OUTPUT_IN_MESSAGE);
    if (exitCode !== 0) return `\`${run}\` exited with code ${exitCode}.\n${printed}`.trim();
  }
  if (!review) return undefined;
  const prompt = `Another agent carried out the skill "${skill.name}". Judge whether it is complete: ${review}\n\n${work}`;
  const settings = { label: `${label}: review`, phase, signal, using, model, sandbox: 'readonly', schema: VERDICT };
  const { complete, reason } = (await askAgent(prompt, settings)) as { complete: boolean; reason: string };
  return complete ? undefined : `Its review says: ${reason}`;
}
