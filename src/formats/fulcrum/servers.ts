import { join } from 'node:path';
import type { McpServer } from '../../agents/agent.ts';
import { didYouMean } from '../../core/suggest.ts';
import { expression, literal } from '../graph/templates.ts';
import { parseJson } from '../json.ts';
import type { Job } from './step-type.ts';

const QUALIFIED_NAME = /^mcp__(.+?)__(.+)$/;
const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;

/** Fulcrum names no server. It is the step's `server`, the one in `mcp__SERVER__TOOL`, or the only one that there is. */
export function findTool(name: string, given: string | McpServer | undefined, job: Job) {
  const [, inName, bareName = name] = QUALIFIED_NAME.exec(name) ?? [];
  const tool = literal(bareName);
  if (typeof given === 'object') return { tool, server: withVariables(given) };

  const servers = job.definition.mcp ?? projectServers(job);
  const names = Object.keys(servers);
  const wanted = given ?? inName ?? (names.length === 1 ? names[0] : undefined);
  if (wanted !== undefined && names.includes(wanted)) return { tool, server: withVariables(servers[wanted]!) };
  const problem = wanted
    ? `There is no MCP server "${wanted}". ${didYouMean(wanted, names)}`
    : `The step does not say which MCP server has "${name}". `;
  job.report(['server'], `${problem}Give \`server\` as { command, args }, { url }, or a name from .mcp.json.`);
  return undefined;
}

function projectServers({ context: { files, project } }: Job): Record<string, McpServer> {
  const file = join(project.root, '.mcp.json');
  return files.has(file) ? Object(Object(parseJson(files.read(file), file)).mcpServers) : {};
}

/** The fields that Cairn knows. `${NAME}` and `${NAME:-default}` stay references, so that a conversion shows no secret. */
function withVariables(server: McpServer): McpServer {
  const { command, args, env, url, headers } = Object(server);
  const fill = (text: string) =>
    literal(text).replace(VARIABLE, (_, name: string, fallback?: string) =>
      expression(fallback === undefined ? `env["${name}"]` : `env[?"${name}"].orValue(${JSON.stringify(fallback)})`),
    );
  const known = JSON.stringify(url === undefined ? { command, args, env } : { url, headers });
  return JSON.parse(known, (_, value) => (typeof value === 'string' ? fill(value) : value));
}
