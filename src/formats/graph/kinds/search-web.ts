import { z } from 'zod';
import { isSimulated } from '../../../agents/registry.ts';
import { CairnError } from '../../../core/errors.ts';
import { excerpt } from '../../../core/text.ts';
import { Branch } from '../../../engine/branch.ts';
import type { StepOptions } from '../../../engine/effect.ts';
import { expect } from '../../../engine/options.ts';
import { perform } from '../../../engine/perform.ts';
import { askAgent } from '../../../steps/agent/agent.ts';
import { namedDefault } from '../../../steps/agent/installed.ts';
import { asText } from '../expressions.ts';
import { ATTEMPTS, count, text } from '../fields.ts';
import { kind } from '../kind.ts';
import { record } from './record.ts';

interface Result {
  title: string;
  url: string;
  snippet: string;
}

/** Each is used if `NAME_API_KEY` is set, at `NAME_API_URL` if that is. */
const PROVIDERS = [
  {
    name: 'TAVILY',
    url: 'https://api.tavily.com',
    headers: (key: string) => ({ authorization: `Bearer ${key}` }),
    body: (query: string, limit: number) => ({ query, max_results: limit }),
    fields: { list: 'results', url: 'url', snippet: 'content' },
  },
  {
    name: 'SERPER',
    url: 'https://google.serper.dev',
    headers: (key: string) => ({ 'x-api-key': key }),
    body: (q: string, num: number) => ({ q, num }),
    fields: { list: 'organic', url: 'link', snippet: 'snippet' },
  },
];

const MAX_QUERY_LENGTH = 400;

const ANSWER = z.strictObject({
  searched: z.boolean(),
  results: z.array(z.strictObject({ title: z.string(), url: z.string(), snippet: z.string() })),
});

export const searchWeb = kind({
  fields: {
    searchWeb: text.describe('What to search the web for. The output is a list of { title, url, snippet }.'),
    limit: z.union([count, text]).optional().describe('How many results to give at most (default 5).'),
    using: text.optional().describe('The agent that searches if no search provider has a key.'),
    ...ATTEMPTS,
  },
  verbatim: ['using'],
  async run({ searchWeb: wanted, limit: given = 5, using, ...attempts }, { label }) {
    const branch = Branch.current('searchWeb');
    const { project, history } = branch.pass;
    const [query, limit] = [asText(wanted).trim().slice(0, MAX_QUERY_LENGTH).toWellFormed(), Number(given)];
    expect(Number.isInteger(limit) && limit > 0, 'limit', 'a whole number from 1 up', given);
    const provider = PROVIDERS.find(({ name }) => project.env[`${name}_API_KEY`]?.trim());
    if (history.options.mock || isSimulated(using ?? namedDefault(history.options, project), project.config))
      return record({ label, identity: ['searchWeb', query], simulated: true }, () => ({ output: [] }));
    if (!provider) return { output: await askToSearch(query, limit, { using, label, ...attempts }) };

    const output = await perform(branch, {
      kind: 'tool',
      identity: ['searchWeb', query, limit],
      title: label,
      request: { query, limit },
      options: { ...attempts, timeout: attempts.timeout ?? '1m' },
      external: true,
      run: ({ signal }) => request(provider, query, limit, project.env, signal),
    });
    return { output };
  },
});

async function request(
  { name, url, headers, body, fields }: (typeof PROVIDERS)[number],
  query: string,
  limit: number,
  env: Record<string, string | undefined>,
  signal: AbortSignal,
): Promise<Result[]> {
  const address = `${(env[`${name}_API_URL`] || url).replace(/\/$/, '')}/search`;
  const failed = (how: string) =>
    new CairnError('SEARCH_FAILED', `The search at ${address} ${how}`, {
      hint: `Check ${name}_API_KEY and ${name}_API_URL, and resume the run.`,
    });
  const response = await fetch(address, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers(env[`${name}_API_KEY`]!.trim()) },
    body: JSON.stringify(body(query, limit)),
    // A redirect would carry the key to another host.
    redirect: 'error',
    signal,
  }).catch((error: Error) => {
    throw signal.aborted ? signal.reason : failed(`got no answer: ${Object(error.cause).message ?? error.message}`);
  });
  if (!response.ok) throw failed(`answered ${response.status}: ${excerpt(await response.text(), 200)}`);
  const found: unknown = Object(await response.json().catch(() => signal.throwIfAborted()))[fields.list];
  if (!Array.isArray(found)) throw failed('answered with no list of results.');
  return found.slice(0, limit).map((each) => ({
    title: asText(each.title),
    url: asText(each[fields.url]),
    snippet: asText(each[fields.snippet]),
  }));
}

async function askToSearch(query: string, limit: number, options: StepOptions & { using?: string }): Promise<Result[]> {
  const prompt = `Search the web for the query below and give up to ${limit} results. Change no file. Give only pages that a search tool has just shown you. If you have no such tool, set "searched" to false.\n\n${query}`;
  const { searched, results } = (await askAgent(prompt, { ...options, schema: ANSWER })) as z.output<typeof ANSWER>;
  if (searched) return results.slice(0, limit);
  throw new CairnError('SEARCH_FAILED', 'No search provider has a key, and the agent cannot search the web.', {
    hint: 'Set TAVILY_API_KEY or SERPER_API_KEY, and resume the run.',
  });
}
