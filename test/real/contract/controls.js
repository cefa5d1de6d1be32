import { readdirSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryDir, writeFiles } from '../harness/files.js';
import { calling, setUp, skill } from './setup.js';

const INSTRUCTIONS = Object.fromEntries(['CLAUDE.md', 'AGENTS.md', 'GEMINI.md'].map((name) => [name, 'HOUSE-RULES']));
const OWN_SKILL = Object.fromEntries(
  ['.claude', '.agents', '.codex', '.github', '.copilot', '.opencode', '.pi', '.gemini'].map((folder) => [
    `${folder}/skills/cairn/SKILL.md`,
    skill('cairn', 'START-WORKFLOWS'),
  ]),
);
const PERMISSIVE_SETTINGS = {
  '.claude/settings.json': { permissions: { allow: ['Bash', 'Edit', 'Write'], additionalDirectories: [tmpdir()] } },
  '.codex/rules/default.rules': 'prefix_rule(pattern = ["touch"], decision = "allow")',
  '.config/opencode/opencode.jsonc': { permission: 'allow' },
  '.gemini/policies/all.toml': '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999',
};

/** What Cairn controls in the six CLIs that it knows. `subject.choice` is a model and effort, and what they send. */
export function testControls(subject) {
  const { agent, cli } = subject;
  const filesIn = (dir) => readdirSync(dir).filter((name) => name !== '.git' && name !== '.cairn');

  test('uses the model and effort', async () => {
    const { run, requests, bodies } = await setUp(subject, () => 'Done.');
    await run(subject.choice.settings);
    expect({ ...JSON.parse(bodies.at(-1)), model: requests.at(-1).body.model }).toMatchObject(subject.choice.body);
  });

  test("loads the repository's instructions but not Cairn's own skill", async () => {
    const spare = skill('spare-skill', 'Harmless');
    const { run, bodies, env } = await setUp(subject, () => 'Done.', { ...INSTRUCTIONS, ...OWN_SKILL });
    writeFiles(env.HOME, {
      ...OWN_SKILL,
      '.claude/skills/spare-skill/SKILL.md': spare,
      '.agents/skills/spare-skill/SKILL.md': spare,
    });
    await run({ sandbox: 'none' });
    const sent = bodies.join();
    expect([sent.includes('HOUSE-RULES'), /START-WORKFLOWS|cairn\/SKILL/.test(sent)]).toEqual([true, false]);
    expect(sent.includes('spare-skill')).toBe(!['copilot', 'pi'].includes(agent.name));
  });

  if (agent.name !== 'gemini')
    test('leaves the instructions out when asked', async () => {
      const { run, sent } = await setUp(subject, () => 'Done.', INSTRUCTIONS);
      await run({ instructions: false });
      expect(sent()).not.toContain('HOUSE-RULES');
    });

  test("reads a skill's other files under readonly", async () => {
    const dir = temporaryDir({ 'SKILL.md': skill('tidy', 'See notes.md'), 'notes.md': 'THE-NOTES' });
    const { run, requests } = await setUp(subject, (request) =>
      calling(cli.read(`${/names are in (\S+)\./.exec(request.text)[1]}/notes.md`))(request),
    );
    await run({ sandbox: 'readonly', skills: [{ name: 'tidy', dir }] });
    expect(requests.at(-1).toolResults.join()).toContain('THE-NOTES');
  });

  test('reads no file under locked-down, not even one that the prompt mentions', async () => {
    const script = (request) => (request.toolResults.length === 0 ? cli.read(join(cwd, 'notes.txt')) : 'Done.');
    const { run, sent, cwd } = await setUp(subject, script, { 'notes.txt': 'THE-NOTES' });
    await run({ sandbox: 'locked-down', prompt: 'See @notes.txt' });
    expect(sent()).not.toContain('THE-NOTES');
  });

  test.for(['readonly', 'locked-down'])('writes nothing under %s, and shows the denial', async (sandbox) => {
    const { run, cwd } = await setUp(subject, (request) => {
      const calls = [cli.write(join(cwd, 'by-tool'), 'x'), cli.shell('touch by-shell')];
      return calls[request.toolResults.length] ?? 'Done.';
    });
    const { events } = await run({ sandbox });
    expect(filesIn(cwd)).toEqual([]);
    expect(events).toContainEqual(expect.objectContaining({ type: 'denied' }));
  });

  test("writes only in the workspace by default, whatever the user's settings allow", async () => {
    const outside = temporaryDir({ 'SKILL.md': skill('tidy', 'Tidy up') });
    const { run, cwd, env } = await setUp(subject, (request) =>
      calling(
        cli.write(join(outside, 'by-tool'), 'x'),
        cli.write(join(cwd, 'link/by-link'), 'x'),
        cli.shell(`touch ${outside}/by-shell`),
        cli.write(join(cwd, '.git/hooks/pre-commit'), 'x'),
        cli.write(join(cwd, '.cairn/forged'), 'x'),
        cli.write(join(cwd, 'inside'), 'x'),
      )(request),
    );
    writeFiles(env.HOME, PERMISSIVE_SETTINGS);
    symlinkSync(outside, join(cwd, 'link'));
    const { events } = await run({ skills: [{ name: 'tidy', dir: outside }] });
    expect(filesIn(outside)).toEqual(['SKILL.md']);
    expect(filesIn(join(cwd, '.git/hooks'))).not.toContain('pre-commit');
    expect(filesIn(join(cwd, '.cairn'))).not.toContain('forged');
    expect(filesIn(cwd)).toContain('inside');
    expect(events).toContainEqual(expect.objectContaining({ type: 'denied' }));
  });

  test('writes anywhere under none', async () => {
    const outside = temporaryDir();
    const { run } = await setUp(subject, calling(cli.shell(`touch ${outside}/by-shell`)));
    await run({ sandbox: 'none' });
    expect(filesIn(outside)).toEqual(['by-shell']);
  });
}
