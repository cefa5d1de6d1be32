import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { classify, isLimitNotice } from '../../src/agents/failures.ts';

const NOW = Date.parse('2026-12-30T10:00:00Z');
const agent = { name: 'agent', login: 'Run `agent login`.' };
const read = (message, more, now = NOW) => classify(agent, { message, ...more }, now);

describe('quotas', () => {
  test.for([
    ['Claude AI usage limit reached|1798700400', '2026-12-31T07:00Z'],
    ["You've hit your limit · resets 2am (Europe/Berlin)", '2026-12-31T01:00Z'],
    ["You've hit your session limit · resets 12:50pm (Europe/Paris)", '2026-12-30T11:50Z'],
    ["You've hit your limit · resets 12am (Asia/Kolkata)", '2026-12-30T18:30Z'],
    ["You've hit your weekly limit · resets Jan 2 at 9am (America/Chicago)", '2027-01-02T15:00Z'],
    ["You've hit your weekly limit · resets Jan 2, 2027, 1pm (UTC)", '2027-01-02T13:00Z'],
    ["You've hit your weekly limit · resets Mar 15, 9am (America/New_York)", '2027-03-15T13:00Z'],
    ['Weekly limit reached · resets 10am (Asia/Seoul) · /upgrade to Max or turn on /extra-usage', '2026-12-31T01:00Z'],
    ['Claude usage limit reached. Your limit will reset at 9pm (Asia/Tokyo).', '2026-12-30T12:00Z'],
    [
      'You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.',
      '2027-01-01T00:00Z',
    ],
    ["You've hit your usage limit. Upgrade to Pro or try again in 2 days 17 hours 14 minutes.", '2027-01-02T03:14Z'],
    [
      'Codex error: {"error":{"type":"usage_limit_reached","plan_type":"plus","resets_at":1798700400}}',
      '2026-12-31T07:00Z',
    ],
    [
      "Sorry, you've hit a rate limit that restricts Copilot model requests. Please try again in 51 hours.",
      '2027-01-01T13:00Z',
    ],
    ['You have exhausted your capacity on this model. Your quota will reset after 3h2m1s.', '2026-12-30T13:02:01Z'],
    ['Usage limit reached for gemini-3-flash-preview. Access resets at 10:57 PM GMT-3.', '2026-12-31T01:57Z'],
  ])('%s', ([message, resetAt]) => {
    expect(read(message, { status: 429 })).toMatchObject({
      code: 'AGENT_QUOTA',
      details: { resetAt: Date.parse(resetAt) },
    });
  });

  test.for([
    ['You’ve hit your usage limit. Try again at 9:01 PM.', '2026-12-31T05:01Z'],
    ["You've hit your usage limit. Upgrade to Pro or try again at Feb 23rd, 2027 9:01 AM.", '2027-02-23T17:01Z'],
    ["You've hit your limit · resets 4pm (Nowhere/Known)", '2026-12-31T00:00Z'],
  ])("in this machine's zone: %s", ([message, resetAt]) => {
    vi.stubEnv('TZ', 'America/Los_Angeles');
    onTestFinished(() => vi.unstubAllEnvs());
    expect(read(message).details.resetAt).toBe(Date.parse(resetAt));
  });

  test.for([
    'Credit balance is too low',
    'You exceeded your current quota, please check your plan and billing details.',
    'Execution failed: 402 You have no quota',
    '[API Error: You have exhausted your daily quota on this model.]',
    "You've hit your usage limit. To get more access now, send a request to your admin or try again later.",
  ])('with no reset time: %s', (message) => {
    const { code, details } = read(message);
    expect([code, details.resetAt]).toEqual(['AGENT_QUOTA', undefined]);
  });

  test('a time that has only just passed is a short wait, not one of a day', () => {
    const error = read("You've hit your limit · resets 10am (UTC)", {}, NOW + 20_000);
    expect(error).toMatchObject({ code: 'AGENT_RATE_LIMIT', details: { retryAfterMs: 60_000 } });
  });
});

test.for([
  ['Rate limit reached for gpt-5 on tokens per min (TPM). Please try again in 1.5s.', 1500],
  ['Sorry, you have been rate-limited. Please wait 2 minutes before trying again.', 120_000],
  ['You have exhausted your capacity on this model. Your quota will reset after 5s.', 5000],
  ['You exceeded your current quota. Please retry in 250.5ms.', 251],
  ['exceeded retry limit, last status: 429 Too Many Requests', undefined],
  ['API Error: Server is temporarily limiting requests (not your usage limit)', undefined],
])('rate limit: %s', ([message, retryAfterMs]) => {
  const { code, details } = read(message);
  expect([code, details.retryAfterMs]).toEqual(['AGENT_RATE_LIMIT', retryAfterMs]);
});

test.for([
  ['AGENT_AUTH', 'Not logged in · Please run /login'],
  ['AGENT_AUTH', 'unexpected status 401 Unauthorized: Missing bearer or basic authentication in header'],
  ['AGENT_AUTH', 'Your access token could not be refreshed. Please log out and sign in again.'],
  ['AGENT_AUTH', '[API Error: {"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]'],
  ['AGENT_AUTH', 'Error: No authentication information found.'],
  ['AGENT_AUTH', '401: {"message":"Who are you?"}'],
  ['AGENT_AUTH', 'Model not found: anthropic/claude-sonnet-4-6. Did you mean: claude-sonnet-4-6?'],
  ['AGENT_FAILED', 'Model not found: anthropic/claude-sonet-4-6. Did you mean: claude-sonnet-4-6?'],
  [
    'AGENT_CONTEXT_OVERFLOW',
    'The provider rejected the prompt as too long, but automatic recovery could not reduce it.',
  ],
  ['AGENT_CONTEXT_OVERFLOW', 'prompt is too long: 213462 tokens > 200000 maximum'],
  ['AGENT_CONTEXT_OVERFLOW', 'Your input exceeds the context window of this model.'],
  ['AGENT_CONTEXT_OVERFLOW', 'The input token count (1196265) exceeds the maximum number of tokens allowed'],
  ['AGENT_REFUSED', 'Claude Code is unable to respond to this request, which appears to violate our Usage Policy'],
  ['AGENT_TRANSIENT', 'API Error: 529 {"type":"error","error":{"type":"overloaded_error"}}'],
  ['AGENT_TRANSIENT', 'We’re currently experiencing high demand, which may cause temporary errors.'],
  ['AGENT_TRANSIENT', 'stream disconnected before completion: error sending request'],
  ['AGENT_TRANSIENT', 'unexpected status 502 Bad Gateway'],
  ['AGENT_TRANSIENT', '50 |     throw er;\nerror: EPIPE: broken pipe, write (it exited with 1 before it finished)'],
  ['AGENT_SESSION_LOST', 'No conversation found with session ID: a2f0abab'],
  ['AGENT_SESSION_LOST', "Error: No session, task, or name matched 'c53e576b'."],
  ['AGENT_FAILED', 'SyntaxError at line 401, column 500'],
  ['AGENT_FAILED', '429 tests failed'],
  ['AGENT_FAILED', 'EDQUOT: Disk quota exceeded'],
])('%s: %s', ([code, message]) => {
  expect(read(message).code).toBe(code);
});

test('names the agent, keeps its words, and gives its own way to log in', () => {
  expect(read('Bad key', { status: 401 })).toMatchObject({
    message: 'agent could not authenticate: Bad key',
    hint: 'Run `agent login`.',
  });
});

test.for([
  [true, 'Claude AI usage limit reached|1760000400'],
  [true, "You've hit your limit · resets 2am (Europe/Berlin)\n"],
  [true, '5-hour limit reached ∙ resets 3pm'],
  [true, "You've hit your usage limit. Upgrade to Pro or try again at 9:01 PM."],
  [false, 'The CLI prints "You\'ve hit your limit · resets 2am" when the quota is used up.'],
  [false, "You've hit your limit · resets 2am (Europe/Berlin)\n\nThat is the message to match."],
  [false, 'I added a rate limit: status 429, usage limit reached.'],
])('an answer is a limit notice (%s): %s', ([expected, answer]) => {
  expect(isLimitNotice(answer)).toBe(expected);
});

test('any mix of such words is classified, with times that are numbers', () => {
  const words = [
    'usage limit',
    'rate limit',
    'resets ',
    'try again in ',
    'again at ',
    'Feb 99, ',
    '99:99pm',
    '3am',
    ' (',
    ')',
    'UTC',
    ' GMT+',
    '.',
    '7',
    'h',
    ' ',
    '2026-99-99 at 00:00 ',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...words), { size: 'medium' }), (parts) => {
    const { resetAt = 0, retryAfterMs = 0 } = read(parts.join('')).details;
    expect(Number.isFinite(resetAt + retryAfterMs)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
