import { z } from 'zod';
import { isRecord } from '../../../core/json.ts';
import { map, mcpServer, scalar, text } from '../../graph/fields.ts';
import { expression, literal } from '../../graph/templates.ts';
import { agentFor } from '../briefing.ts';
import { findTool } from '../servers.ts';
import { amount, firstOf, type Job, optionalText, own, type Part, stepType } from '../step-type.ts';

const STDOUT = expression('size(self.stdout) > 4000 ? self.stdout.substring(0, 4000) : self.stdout');
const server = z.union([text, mcpServer]).optional();

export const TOOL_TYPES = {
  run_script: stepType({
    config: { script: z.string().regex(/^\w[\w:.-]*$/, 'It must be the name of an npm script') },
    says: 'stdout',
    expand: ({ script }, { attempts }) => [
      { run: ['npm', 'run', script === 'run_tests' ? 'test' : script], ...attempts, output: { stdout: STDOUT } },
    ],
  }),

  search_code: stepType({
    config: { query: text, cwd: text.optional(), glob: text.optional() },
    says: 'matches',
    expand: ({ query, cwd, glob }, { attempts }) => [
      { searchCode: query, cwd, glob, ...attempts, output: { query, matches: own() } },
    ],
  }),

  search_web: stepType({
    config: { query: optionalText, max_results: amount, adapter: text.optional() },
    verbatim: ['adapter'],
    says: 'results',
    expand({ query, max_results: limit, adapter }, job) {
      const searchWeb = firstOf(query, job.material) ?? job.name;
      const using = agentFor(adapter, job);
      return [{ searchWeb, limit, using, ...job.attempts, output: { query: searchWeb, results: own() } }];
    },
  }),

  call_mcp_tool: stepType({
    config: { tool_name: text, args: z.union([text, map]).optional(), server },
    verbatim: ['tool_name', 'server'],
    says: 'result',
    expand: ({ tool_name: tool, ...config }, job) => callTool(tool, config, job),
  }),

  run_tool: stepType({
    config: { tool: text, args: z.union([z.array(scalar), map]).optional(), server },
    verbatim: ['tool', 'server'],
    says: 'result',
    expand({ tool, args, ...config }, job) {
      if (isRecord(args) || config.server || tool.startsWith('mcp__'))
        return callTool(tool, { ...config, args: args as Record<string, unknown> }, job);
      return [{ run: [literal(tool), ...(args ?? [])], ...job.attempts, output: { result: own() } }];
    },
  }),
};

function callTool(
  name: string,
  config: { args?: string | Record<string, unknown>; server?: z.output<typeof server> },
  job: Job,
): Part[] {
  const found = findTool(name, config.server, job);
  return found ? [{ ...found, args: config.args, ...job.attempts, output: { result: own() } }] : [];
}
