import { Check, Copy } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { formatCount } from '../format.ts';
import { Button } from './form.tsx';
import { revealed } from './revealed.ts';
import { Loading } from './states.tsx';

const RenderedMarkdown = lazy(() => import('./markdown.tsx'));
const RenderedDiff = lazy(() => import('./diff.tsx'));

/** Past this, parsing or laying out a text would stall the page. */
const MAX_CHARACTERS = 50_000;

/** Safe for any text: HTML stays text, and no image is loaded. */
export function Markdown({ text }: { text: string }) {
  if (text.length > MAX_CHARACTERS) return <Code text={text} />;
  return (
    <Suspense fallback={<Loading />}>
      <RenderedMarkdown text={text} />
    </Suspense>
  );
}

/** A unified diff, as git prints it. */
export function Diff({ patch }: { patch: string }) {
  return (
    <Suspense fallback={<Loading />}>
      <RenderedDiff patch={patch} />
    </Suspense>
  );
}

export function Code({ text }: { text: string }) {
  const [shown, setShown] = useState(MAX_CHARACTERS);
  return (
    <div className="code">
      <pre tabIndex={0}>{revealed(text.slice(0, shown))}</pre>
      <CopyButton text={text} />
      {text.length > shown && (
        <Button onClick={() => setShown(shown * 4)}>
          Show more ({formatCount(text.length - shown)} characters left)
        </Button>
      )}
    </div>
  );
}

/** Whatever a step or a run gave: a text as Markdown, anything else as JSON. */
export function Value({ value }: { value: unknown }) {
  return typeof value === 'string' ? <Markdown text={value} /> : <Code text={JSON.stringify(value ?? null, null, 2)} />;
}

function CopyButton({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  // Plain HTTP off loopback has no clipboard.
  if (!isSecureContext) return null;
  return (
    <Button
      look="quiet"
      icon={isCopied ? Check : Copy}
      aria-label="Copy"
      title="Copy"
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}
