import open from 'open';
import type { Address } from '../operations/serve/index.ts';

/** Opens the signed-in address, with a ticket in place of its token. */
export async function openInBrowser({ url, token }: Address): Promise<void> {
  const response = await fetch(new URL('/tickets', url), {
    method: 'POST',
    headers: { Authorization: `Bearer ${token}` },
  });
  const { ticket } = (await response.json()) as { ticket: string };
  await open(new URL(`#ticket=${ticket}`, url).href);
}
