import { isRecord } from '../../core/json.ts';

export const APP_FILE = 'app.json';

/** The manifest of an app. */
export function isApp(data: Record<string, unknown>): boolean {
  return !('steps' in data) && (isRecord(data.workflow) || ('schemaVersion' in data && 'id' in data));
}

/** A CommonJS module that speaks of phases. Cairn's own modules are never CommonJS. */
export function isFactory(file: string, text: string): boolean {
  return (
    /\.c?js$/i.test(file) &&
    /\b(?:module\.exports|exports\.\w+)\s*=/.test(text) &&
    (/\.workflow\.c?js$/i.test(file) || /\bphases\b/.test(text)) &&
    !/^(?:import\s.*\bfrom\s*['"]|export\s+(?:default|const|function|async)\b)/m.test(text)
  );
}
