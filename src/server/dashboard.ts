import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';

/** The page runs its own scripts alone, makes no markup from text, and reaches no other server. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((name) => `${name} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'Content-Security-Policy': POLICY,
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
};

/** The dashboard's files. They hold no data, and so need no token. Every view's address gives the one page. */
export function dashboardRoutes() {
  return new Hono()
    .get('/', (call) => call.redirect('/ui/'))
    .get('/ui/assets/:file{[\\w-]+\\.\\w+}', (call) => built(call.req.param('file')).catch(() => call.notFound()))
    .get('/ui/*', () => built('index.html'));
}

async function built(file: string): Promise<Response> {
  const folder = dirname(createRequire(import.meta.url).resolve('#dist/web/main'));
  const headers = { ...HEADERS, 'Content-Type': getMimeType(file)! };
  return new Response(await readFile(join(folder, file)), { headers });
}
