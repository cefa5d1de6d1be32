/**
 * What an event adds to a text that is streamed in pieces, or `undefined` if it stands alone. The empty text leaves
 * out an event that a later one repeats in full.
 */
export type PieceOf<Event> = (event: Event) => string | undefined;

/** Writes an agent's events to the log, but streamed text as text: a secret that events cut apart would not be masked. */
export function logEvents(log: (text: string) => void) {
  let heldLines: string[] | undefined;
  const endText = () => {
    if (heldLines) log(['', ...heldLines, ''].join('\n'));
    heldLines = undefined;
  };
  return {
    event(line: string, piece: string | undefined) {
      if (piece === undefined) {
        endText();
        log(`${line}\n`);
      } else if (piece) {
        heldLines ??= [];
        log(piece);
      }
    },
    /** A line that is no event. It waits for the end of a text. */
    aside(line: string) {
      if (heldLines) heldLines.push(line);
      else log(`${line}\n`);
    },
    /** Takes the lines that were cut off. Half an event may end in half a secret. */
    end(...unfinished: string[]) {
      endText();
      for (const line of unfinished) if (line && !line.startsWith('{')) log(`${line}\n`);
    },
  };
}

interface AcpMessage {
  params?: { update?: { sessionUpdate?: string; status?: string; content?: { text?: unknown } } };
}

export function acpPiece(message: object): string | undefined {
  const { sessionUpdate, status, content } = (message as AcpMessage).params?.update ?? {};
  if (sessionUpdate?.endsWith('_chunk') && typeof content?.text === 'string') return content.text;
  // The output of a tool that is still running.
  return sessionUpdate === 'tool_call_update' && status !== 'completed' && status !== 'failed' ? '' : undefined;
}
