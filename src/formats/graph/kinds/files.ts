import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { CairnError } from '../../../core/errors.ts';
import { Branch } from '../../../engine/branch.ts';
import { perform } from '../../../engine/perform.ts';
import { isOfGitOrCairn, realPathWithin } from '../../../workspace/inside.ts';
import { readText } from '../../../workspace/text-file.ts';
import { asText } from '../expressions.ts';
import { text } from '../fields.ts';
import { kind } from '../kind.ts';

export const readFile = kind({
  fields: { readFile: text.describe('A text file of the workspace. The output is its content.') },
  async run({ readFile: path }, { label }) {
    const branch = Branch.current('readFile');
    const { workspace } = branch.setting;
    const output = await perform(branch, {
      kind: 'function',
      identity: ['readFile', path],
      title: label,
      options: {},
      files: { workspace, readOnly: true },
      isStale: (since) => since.files,
      run: () => readText(inside(workspace.dir, asText(path))),
    });
    return { output };
  },
});

export const writeFile = kind({
  fields: {
    writeFile: text.describe('A file of the workspace. The output is { path, text }, with no path in a simulation.'),
    text: z.unknown().describe('Its content. Anything but a text is written as JSON.'),
    keep: z.boolean().optional().describe('Leave a file that exists as it is, and give its text.'),
  },
  async run(step, { label }) {
    const branch = Branch.current('writeFile');
    const { pass, setting } = branch;
    const [path, content] = [asText(step.writeFile), asText(step.text)];
    // A simulated answer must not end up in the project, where a real run would find it.
    const simulated = pass.history.options.mock === true || pass.replay.simulated;
    const output = await perform(branch, {
      kind: 'function',
      identity: ['writeFile', step, simulated],
      title: label,
      options: {},
      simulated,
      files: { workspace: setting.workspace, readOnly: simulated },
      run() {
        const file = inside(setting.workspace.dir, path);
        if (step.keep && existsSync(file)) return { path, text: readText(file) };
        if (simulated) return { path: null, text: content };
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content);
        return { path, text: content };
      },
    });
    return { output };
  },
});

/** A path may come from an agent, so neither `..` nor a link may lead it out of the workspace or into git's files. */
function inside(dir: string, path: string): string {
  const file = resolve(dir, path);
  const route = realPathWithin(dir, file);
  if (route !== undefined && !isOfGitOrCairn(route)) return file;
  throw new CairnError('NOT_ALLOWED', `${path} is not among the files of the workspace.`, {
    hint: 'Give a path inside it, and outside .git and .cairn.',
  });
}
