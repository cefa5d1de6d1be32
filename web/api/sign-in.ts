import { request, token } from './client.ts';

/** Keeps a token only once the server has taken it, so that a link with a bad one signs nobody out. */
export async function signIn(given: string): Promise<void> {
  await request('/session', { as: given });
  token.set(given);
}

/** The secret is in the fragment, which a browser sends to nobody. It leaves the address bar at once. */
export async function signInFromAddress(): Promise<void> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [given, ticket] = [fragment.get('token'), fragment.get('ticket')];
  if (!given && !ticket) return;
  history.replaceState(null, '', location.pathname + location.search);
  try {
    await signIn(given ?? (await request<{ token: string }>('/tickets/redeem', { body: { ticket } })).token);
  } catch {
    // The sign-in page says what to do.
  }
}
