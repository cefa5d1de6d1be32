import { CairnError } from '../core/errors.ts';

const MAX_MEGABYTES = 64;

/** Cuts streamed text at line feeds only. `readline` also cuts at Unicode separators, which JSON strings may hold. */
export function splitLines(agent: string, onLine: (line: string) => void) {
  let pending = '';
  const flush = () => {
    const line = pending.trim();
    pending = '';
    if (line) onLine(line);
  };
  const write = (text: string) => {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) flush();
      pending = appendBounded(agent, pending, piece);
    }
  };
  return { write, flush, unfinished: () => pending };
}

/** Keeps an agent that prints without end from using up the memory. */
export function appendBounded(agent: string, text: string, more: string): string {
  if (text.length + more.length <= MAX_MEGABYTES * 2 ** 20) return text + more;
  throw new CairnError('AGENT_FAILED', `${agent} printed a message of more than ${MAX_MEGABYTES} MB`, {
    hint: 'Have it write large results to a file.',
  });
}

/** Gives `undefined` for the banners and warnings that CLIs mix into their events. */
export function parseObject<Shape>(line: string): Shape | undefined {
  try {
    return line.startsWith('{') ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
