import { CairnError } from '../core/errors.ts';
import type { Agent, FailureCode } from './agent.ts';
import { findResetTime } from './reset-time.ts';

/** A failure in the agent's own words. */
export interface Failure {
  message: string;
  /** The HTTP status of the model's answer. */
  status?: number | null;
  /** Set where the agent's events leave no doubt. */
  code?: FailureCode;
  /** Epoch milliseconds. */
  resetAt?: number;
}

/** A limit that ends sooner is waited out as a rate limit; one that ends later is a quota, whatever it is called. */
const LONGEST_RATE_LIMIT_MS = 5 * 60_000;
/** For a limit that should have ended already. */
const OVERDUE_WAIT_MS = 60_000;
const MAX_MESSAGE_LENGTH = 2000;

/** The first match wins. Each pattern stands below the vendor's words that it is for. */
const WORDINGS: [FailureCode, RegExp][] = [
  // Claude Code: "No conversation found with session ID". Codex: "no rollout found for thread id".
  ['AGENT_SESSION_LOST', /no (conversation|rollout) found/i],
  // Copilot: "No session, task, or name matched". OpenCode: "Session not found". pi: "No session found matching".
  ['AGENT_SESSION_LOST', /no session\b.{0,30} match|session not found/i],
  // Gemini: "Error resuming session: Invalid session identifier", "... No previous sessions found".
  ['AGENT_SESSION_LOST', /invalid session identifier|no previous sessions found/i],

  // Claude Code: "Server is temporarily limiting requests (not your usage limit)".
  ['AGENT_RATE_LIMIT', /not your usage limit/i],
  // Claude Code, Codex: "You've hit your (session|weekly|usage) limit", "Weekly limit reached", "usage_limit_reached".
  ['AGENT_QUOTA', /hit your (?!rate)[\w -]{0,30}limit|usage[ _]limit|(weekly|session|hour|opus) limit reached/i],
  // Anthropic: "Credit balance is too low", "You're out of extra usage". OpenAI: "insufficient_quota".
  ['AGENT_QUOTA', /credit balance is too low|out of (extra usage|credits)|insufficient[ _](quota|credits|balance)/i],
  // Copilot: "You have no quota", "exceeded your weekly rate limit". Gemini: "exhausted your daily quota".
  [
    'AGENT_QUOTA',
    /no quota|(?<!disk )quota[ _]exceeded|(exceeded|exhausted|reached) your (current|daily|weekly|capacity)/i,
  ],

  // Claude Code: "Not logged in · Please run /login". Gemini: "API key not valid", which comes with status 400.
  [
    'AGENT_AUTH',
    /not logged in|run \/login|(invalid|incorrect|missing|no) (x-)?api[ -]key|api key (not valid|is missing)/i,
  ],
  // Copilot: "No authentication information found". Gemini: "Please set an Auth method". ACP: "Authentication required".
  [
    'AGENT_AUTH',
    /no authentication|(set an|invalid) auth method|authentication[ _](required|failed|error)|failed to authenticate/i,
  ],
  // Codex: "Your access token could not be refreshed", "Missing environment variable: `OPENAI_API_KEY`".
  [
    'AGENT_AUTH',
    /token (has expired|could not be refreshed)|missing environment variable|must specify the \w+_API_KEY/i,
  ],
  // OpenCode, with no login for a provider: "Model not found: anthropic/opus. Did you mean: opus?"
  ['AGENT_AUTH', /Model not found: [\w-]+\/(\S+)\. Did you mean: \1[?,]/],

  // Anthropic: "prompt is too long". OpenAI: "context_length_exceeded". Codex: "Input exceeds the maximum length".
  ['AGENT_CONTEXT_OVERFLOW', /(prompt|input) [ia]s too long|context[ _](length|window)|exceeds the maximum length/i],
  // Gemini: "input token count (N) exceeds the maximum". Copilot: "prompt token count of N exceeds the limit".
  ['AGENT_CONTEXT_OVERFLOW', /token count.{0,30} exceeds|request_too_large/i],

  // Claude Code: "appears to violate our Usage Policy". OpenAI: "flagged as potentially violating our usage policy".
  ['AGENT_REFUSED', /usage polic|content[ _](filter|policy|management policy)|flagged for|PROHIBITED_CONTENT/i],

  ['AGENT_RATE_LIMIT', /rate[ _-]?limit|too many requests|RESOURCE_EXHAUSTED/i],
  ['AGENT_TRANSIENT', /overloaded|high demand|at capacity|no capacity|internal server error|service unavailable/i],
  ['AGENT_TRANSIENT', /stream disconnected|connection (error|failed|refused)|(unable to|cannot) connect|fetch failed/i],
  ['AGENT_TRANSIENT', /request timed out|socket hang up|\bE(CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN)\b/i],
  // OpenCode dies of this now and then when several start at once.
  ['AGENT_TRANSIENT', /^error: EPIPE: broken pipe, write/m],
];

/** `last status: 429`, `API Error: 500`, `"code": 429`, and pi's `401: {...}` */
const STATUS_IN_TEXT = /(?:^(?=\d{3}:? ?[:{])|\b(?:status(?: code)?|HTTP|API Error|code)\\?"?:? ?)([45]\d\d)\b/i;

/** Limit notices that come as the answer of a turn that "succeeded". Each must be the whole answer. */
const NOTICES = [
  /^Claude (AI )?usage limit reached(\|\d+|\. Your limit will reset at .{1,60})$/,
  /^(You['’]ve hit your [\w -]{0,30}limit|You['’]re out of extra usage|[\w -]{1,20} limit reached) [·∙] resets .{1,120}$/,
  /^You['’]ve hit your usage limit\b.{0,200} try again (at|in|later).{0,60}$/i,
];

const DESCRIPTIONS: Record<FailureCode, [happened: string, hint: string]> = {
  AGENT_MISSING: ['is not installed', 'Install it, or choose another agent with --agent.'],
  AGENT_AUTH: ['could not authenticate', 'Log in to it, or set its API key.'],
  AGENT_RATE_LIMIT: ['was rate limited', 'Resume later, or with a lower --concurrency.'],
  AGENT_QUOTA: ['has used up its quota', 'Resume after it resets, or with another --agent.'],
  AGENT_CONTEXT_OVERFLOW: ['was given more than it can hold', 'Shorten the prompt, or name files for it to read.'],
  AGENT_TRANSIENT: ['got no answer from its model', 'Resume to try again.'],
  AGENT_REFUSED: ['refused the request', 'Reword the prompt, or use another model.'],
  AGENT_SESSION_LOST: ['no longer has the conversation', 'Start the conversation again with --redo.'],
  AGENT_FAILED: ['failed', '`cairn logs` shows all that it printed.'],
};

export function classify(agent: Pick<Agent, 'name' | 'login'>, failure: Failure, now = Date.now()): CairnError {
  const message = failure.message.trim().slice(0, MAX_MESSAGE_LENGTH);
  // Where the cause is known, the message may quote anything, such as what a shared process said of another turn.
  const quoted = failure.code ? undefined : Number(STATUS_IN_TEXT.exec(message)?.[1]) || undefined;
  const status = typeof failure.status === 'number' ? failure.status : quoted;
  let code = failure.code ?? WORDINGS.find(([, wording]) => wording.test(message))?.[0] ?? codeOfStatus(status);
  if (status === 401) code = 'AGENT_AUTH';

  const isLimit = code === 'AGENT_QUOTA' || code === 'AGENT_RATE_LIMIT';
  const claimed = isLimit ? (failure.resetAt ?? findResetTime(message, now)) : undefined;
  const resetAt = new Date(claimed ?? NaN).getTime() || undefined;
  const retryAfterMs = resetAt === undefined ? undefined : resetAt < now ? OVERDUE_WAIT_MS : resetAt - now;
  if (retryAfterMs !== undefined) code = retryAfterMs > LONGEST_RATE_LIMIT_MS ? 'AGENT_QUOTA' : 'AGENT_RATE_LIMIT';

  const [happened, hint] = DESCRIPTIONS[code];
  return new CairnError(code, `${agent.name} ${happened}: ${message}`, {
    hint: (code === 'AGENT_AUTH' && agent.login) || hint,
    details: { agent: agent.name, status, ...(code === 'AGENT_QUOTA' ? { resetAt } : { retryAfterMs }) },
  });
}

export function isLimitNotice(answer: string): boolean {
  return NOTICES.some((notice) => notice.test(answer.trim()));
}

function codeOfStatus(status = 0): FailureCode {
  if (status === 402) return 'AGENT_QUOTA';
  if (status === 413) return 'AGENT_CONTEXT_OVERFLOW';
  if (status === 429) return 'AGENT_RATE_LIMIT';
  return status === 408 || status >= 500 ? 'AGENT_TRANSIENT' : 'AGENT_FAILED';
}
