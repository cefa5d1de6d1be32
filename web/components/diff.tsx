import { diffWordsWithSpace, parsePatch, type StructuredPatch, type StructuredPatchHunk } from 'diff';
import { type ReactNode, useMemo, useState } from 'react';
import { formatCount, plural } from '../format.ts';
import { Code } from './content.tsx';
import { Button } from './form.tsx';
import { Notice } from './states.tsx';
import { Badge } from './status.tsx';

/** Files are open until they have this many lines between them, and a long file comes in parts of this size. */
const LINES_AT_ONCE = 1500;
const CUT = /\n\[(Cut short\..*)\]$/;
/** Git's own list of the files, which their headings repeat. */
const STATISTICS = /^ \d+ files? changed.*\s*$(?![^])/m;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

interface Line {
  sign: string;
  text: string;
  before?: number;
  after?: number;
  /** The line that it replaces, or is replaced by. */
  twin?: Line;
}

export default function RenderedDiff({ patch }: { patch: string }) {
  const parts = useMemo(() => partsOf(patch), [patch]);
  let total = 0;
  return (
    <div className="diff">
      {parts.map((part, index) => {
        if (typeof part === 'string') return <Code key={index} text={part} />;
        const startsOpen = total < LINES_AT_ONCE;
        total += part.lines.length;
        return <File key={index} {...part} startsOpen={startsOpen} />;
      })}
      {CUT.test(patch) && <Notice tone="warn" title={CUT.exec(patch)![1]} />}
    </div>
  );
}

function File({ file, lines, startsOpen }: { file: StructuredPatch; lines: Line[]; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const [shown, setShown] = useState(LINES_AT_ONCE);
  const count = (wanted: string) => formatCount(lines.filter(({ sign }) => sign === wanted).length);
  const names = [file.oldFileName, file.newFileName].filter((name) => name && name !== '/dev/null');
  const { isCreate, isDelete, isBinary, oldMode, newMode } = file;
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="diff-name">{[...new Set(names.map((name) => name!.replace(/^[ab]\//, '')))].join(' → ')}</span>
        {isCreate && <Badge tone="good">new</Badge>}
        {isDelete && <Badge tone="bad">deleted</Badge>}
        {isBinary && <Badge>binary</Badge>}
        {newMode && newMode !== (oldMode ?? '100644') && <Badge tone="warn">mode {newMode}</Badge>}
        <span className="tone-good">+{count('+')}</span>
        <span className="tone-bad">−{count('-')}</span>
      </summary>
      {isOpen &&
        lines.slice(0, shown).map((line, index) => (
          <div key={index} className={`diff-line ${KINDS[line.sign] ?? ''}`}>
            <span>{line.before}</span>
            <span>{line.after}</span>
            <span>{'+-'.includes(line.sign) && line.sign}</span>
            <code>{marked(line)}</code>
          </div>
        ))}
      {lines.length > shown && (
        <Button look="quiet" onClick={() => setShown(shown + LINES_AT_ONCE)}>
          Show more ({plural(lines.length - shown, 'line')} left)
        </Button>
      )}
    </details>
  );
}

/** File by file. What cannot be read as one, such as the file in which a diff was cut, stays text. */
function partsOf(patch: string) {
  const texts = patch.replace(CUT, '').split(/^(?=diff --git )/m);
  return texts.flatMap((text): (string | { file: StructuredPatch; lines: Line[] })[] => {
    try {
      const files = parsePatch(text).filter((file) => file.oldFileName ?? file.newFileName);
      if (files.length > 0) return files.map((file) => ({ file, lines: file.hunks.flatMap(linesOf) }));
      return STATISTICS.test(text) ? [] : [text];
    } catch {
      return [text];
    }
  });
}

function linesOf({ oldStart, oldLines, newStart, newLines, lines: texts }: StructuredPatchHunk): Line[] {
  const lines: Line[] = [{ sign: '@', text: `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@` }];
  let [before, after] = [oldStart, newStart];
  let removed: Line[] = [];
  for (const text of texts) {
    const line: Line = { sign: text[0] ?? ' ', text: text.slice(1) };
    if (' -'.includes(line.sign)) line.before = before++;
    if (' +'.includes(line.sign)) line.after = after++;
    if (line.sign === ' ') removed = [];
    if (line.sign === '-') removed.push(line);
    if (line.sign === '+') line.twin = removed.shift();
    if (line.twin) line.twin.twin = line;
    lines.push(line);
  }
  return lines;
}

/** Marks the words that changed, in a line that was edited and not rewritten. */
function marked({ sign, text, twin }: Line): ReactNode {
  const [from, to] = sign === '-' ? [text, twin?.text] : [twin?.text, text];
  const parts = twin && diffWordsWithSpace(from!, to!, { maxEditLength: 16 });
  const kept = parts?.filter(({ added, removed }) => !added && !removed).map(({ value }) => value.trim());
  if (!parts || kept!.join('').length < text.trim().length / 3) return revealed(text);
  return parts
    .filter(({ added, removed }) => !(sign === '-' ? added : removed))
    .map(({ added, removed, value }, index) =>
      added || removed ? <mark key={index}>{revealed(value)}</mark> : revealed(value),
    );
}

/** Controls of direction can make code read as other than it runs. */
function revealed(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, (control) => `<U+${control.charCodeAt(0).toString(16).toUpperCase()}>`);
}
