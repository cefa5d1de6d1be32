import { diffWordsWithSpace, parsePatch, type StructuredPatch, type StructuredPatchHunk } from 'diff';
import { type ReactNode, useMemo, useState } from 'react';
import { formatCount, plural } from '../format.ts';
import { Code } from './content.tsx';
import { Button } from './form.tsx';
import { revealed } from './revealed.ts';
import { Notice } from './states.tsx';
import { Badge } from './status.tsx';

/** Files are open until they have this many lines between them, and a long file comes in parts of this size. */
const LINES_AT_ONCE = 1500;
const CUT = /\n\[(Cut short\..*)\]$/;
/** Git's own list of the files, which their headings repeat. */
const STATISTICS = /^(?: .+ \| +(?:\d+ ?[+-]*|Bin[\d >-]*(?:bytes)?)\n)+ \d+ files? changed(?:, \d+ \w+\([+-]\))*\n*$/;
/** The lines that a file's heading stands for. */
const HEADER =
  /^(?:(?:diff --git|---|\+\+\+|(?:rename|copy) (?:from|to)) .+|index [\da-f.]+ ?\d*|(?:old|new|deleted)(?: file)? mode \d+|similarity index \d+%|Binary files .+ differ|)$/;
const MODES: Record<string, string> = {
  100644: 'plain file',
  100755: 'executable',
  120000: 'link',
  160000: 'submodule',
};
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

interface Line {
  sign: string;
  text: string;
  before?: number;
  after?: number;
  /** The line that it replaces, or is replaced by. */
  twin?: Line;
}

interface ChangedFile {
  file: StructuredPatch;
  lines: Line[];
}

export default function RenderedDiff({ patch }: { patch: string }) {
  const parts = useMemo(() => partsOf(revealed(patch)), [patch]);
  let total = 0;
  return (
    <div className="diff">
      {CUT.test(patch) && <Notice tone="warn" title={CUT.exec(patch)![1]} />}
      {parts.map((part, index) => {
        if (typeof part === 'string') return <Code key={index} text={part} />;
        const startsOpen = total < LINES_AT_ONCE;
        total += part.lines.length;
        return <File key={index} {...part} startsOpen={startsOpen} />;
      })}
    </div>
  );
}

function File({ file, lines, startsOpen }: ChangedFile & { startsOpen: boolean }) {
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
        {isBinary && <Badge tone="warn">binary, not shown</Badge>}
        {newMode && newMode !== (oldMode ?? '100644') && (
          <Badge tone="warn">{MODES[newMode] ?? `mode ${newMode}`}</Badge>
        )}
        {lines.length > 0 && (
          <>
            <span className="tone-good">+{count('+')}</span>
            <span className="tone-bad">−{count('-')}</span>
          </>
        )}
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
  // In a diff that was cut, only git's list has all the files.
  if (STATISTICS.test(texts[0]!) && !CUT.test(patch)) texts.shift();
  return texts.flatMap((text): (string | ChangedFile)[] => filesIn(text) ?? [text]);
}

/** Nothing if a line would be lost, since the parser passes over what it does not know. */
function filesIn(text: string): ChangedFile[] | undefined {
  try {
    const files = parsePatch(text).filter((file) => file.oldFileName ?? file.newFileName);
    const headings = text.match(/^@@ .*/gm) ?? [];
    const hunks = files.flatMap((file) => file.hunks);
    const shown = new Set(hunks.flatMap(({ lines }) => lines));
    const isKept = (line: string) => shown.has(line) || line.startsWith('@@ ') || HEADER.test(line);
    if (files.length === 0 || headings.length !== hunks.length || !text.split('\n').every(isKept)) return undefined;
    return files.map((file) => ({ file, lines: file.hunks.flatMap((hunk) => linesOf(hunk, headings.shift()!)) }));
  } catch {
    return undefined;
  }
}

function linesOf({ oldStart, newStart, lines: texts }: StructuredPatchHunk, heading: string): Line[] {
  const lines: Line[] = [{ sign: '@', text: heading }];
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
  if (!parts || kept!.join('').length < text.trim().length / 3) return text;
  return parts
    .filter(({ added, removed }) => !(sign === '-' ? added : removed))
    .map(({ added, removed, value }, index) =>
      added || removed ? <mark key={index}>{value.replace('\r', '<CR>')}</mark> : value,
    );
}
