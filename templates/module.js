import { agent, exec, phase, pipeline, workflow } from 'cairnflow';
import { z } from 'zod';

const Review = z.object({ problems: z.array(z.string()) });

export default workflow(
  {
    name: 'starter-name',
    description: 'Reviews a few files, one agent each, and sums up.',
    input: z.object({ dir: z.string().default('.'), limit: z.int().default(5) }),
  },
  async ({ dir, limit }) => {
    const { lines } = await exec({ reject: false })`git -c core.quotePath=false ls-files ${dir}`;
    const files = lines.slice(0, limit);
    if (files.length === 0) return `Git tracks no files in "${dir}". Add some, and start a new run.`;

    phase('Review');
    const reviews = await pipeline(files, async (file) => {
      const { problems } = await agent(`Review ${file} for bugs.`, { label: file, schema: Review });
      return { file, problems };
    });

    phase('Report');
    return agent(`Sum up these reviews, worst problem first:\n${JSON.stringify(reviews)}`, { label: 'report' });
  },
);
