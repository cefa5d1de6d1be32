// Audits HTTP routes for missing authentication and authorization: one agent a file, and three who try to refute each hole.
import { agent, phase, pipeline, workflow } from 'cairnflow';
import { DATA_RULE, fence, findings, mergeFindings, rankFindings, refute } from 'cairnflow/patterns';
import { z } from 'zod';

const Survey = z.object({
  guards: z.string().describe('How requests are authenticated and authorized here, and where that is applied.'),
  files: z.array(z.string()).describe('Each file that defines routes, the most exposed first.'),
});

export default workflow(
  {
    name: 'route-auth-audit',
    description: 'Finds routes that lack authentication or authorization, and verifies each.',
    input: z.object({
      dir: z.string().default('.'),
      limit: z.int().min(1).default(30).describe('How many files to audit at most.'),
      verify: z.int().min(0).default(15).describe('How many holes to verify at most, at three calls each.'),
    }),
    phases: ['Survey', 'Audit', 'Verify'],
  },
  async ({ dir, limit, verify }) => {
    phase('Survey');
    const { guards, files: listed } = await agent(
      `Find every file under ${dir} that defines HTTP, RPC or WebSocket routes, leaving out tests. Then work out how a request is authenticated and authorized: the middleware, the order in which it is mounted, and what is public on purpose.`,
      { label: 'survey', sandbox: 'readonly', schema: Survey },
    );
    const files = [...new Set(listed)];
    if (files.length === 0) return `No routes were found under ${dir}, so nothing was audited.`;

    phase('Audit');
    const audits = await pipeline(files.slice(0, limit), (file) =>
      findings(
        `Audit each route in ${file}. Can it be reached without signing in? Can one user reach another's data by changing an id? Can an ordinary user do what only an administrator should? Follow the middleware before you say that a guard is missing, and give in \`detail\` the request that gets through.\n\n${fence('The guards of this project', guards)}\n\n${DATA_RULE}`,
        { label: `audit ${file}` },
      ),
    );

    phase('Verify');
    const holes = rankFindings(mergeFindings(audits));
    const verdicts = await refute(holes.slice(0, verify), { label: 'verify', context: guards });
    const missed = files.filter((_, index) => !audits[index]);
    return [
      `Audited ${files.length - missed.length} of ${files.length} route files.\n`,
      ...holes.map(({ severity, title, evidence }, index) => {
        const places = evidence.flatMap(({ path, line }) => (path ? ` \`${path}:${line}\`` : []));
        return `- **${severity}** ${title} (${verdicts[index]?.verdict ?? 'not verified'})${places.join(',')}`;
      }),
      ...missed.map((file) => `- Not audited: ${file}`),
    ].join('\n');
  },
);
