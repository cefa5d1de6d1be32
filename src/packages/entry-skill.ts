import { excerpt } from '../core/text.ts';
import { toYaml } from '../formats/yaml.ts';
import { toName } from './manifest.ts';

interface Described {
  name: string;
  description?: string | null;
  input?: unknown;
}

/** Tells an agent when to run the package's workflow, and how to see it through. */
export function entrySkill({ name, description, input }: Described): string {
  const purpose = description ? ` ${excerpt(description, 800)}` : '';
  const frontMatter = { name: skillName(name), description: `Runs the Cairn workflow ${name}.${purpose}` };
  const hasInput = Object.keys(Object(input).properties ?? {}).length > 0;
  const schema = hasInput
    ? `\nIts input is JSON that fits this schema:\n\n\`\`\`json\n${JSON.stringify(input, null, 2)}\n\`\`\`\n`
    : '';
  return `---
${toYaml(frontMatter)}---

# ${name}

Start the workflow in the project, and do not do its steps yourself:

\`\`\`sh
cairn run ${name}${hasInput ? ' --input input.json' : ''} --detach --json
cairn wait RUN_ID --timeout 5m --json
\`\`\`
${schema}
Then go by \`status\`:

| Status | What to do |
| --- | --- |
| \`running\` | Wait again. |
| \`succeeded\` | Give the person its \`output\`. If \`simulated\` is true, say that no real agent answered. |
| \`waiting\` | Show the person its \`waits\`. Only they may approve, reject or answer. |
| \`partial\`, \`failed\`, \`interrupted\` | Tell them its \`error\` and \`failures\`. \`cairn resume RUN_ID\` repeats no finished step. |

If Cairn says that the package is not installed, run \`cairn pull\`.
`;
}

export function skillName(packageName: string): string {
  return toName(toName(packageName).slice(0, 64));
}
