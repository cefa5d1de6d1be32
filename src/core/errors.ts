import type { Json } from './json.ts';

/** An error as the journal stores it and as `--json` prints it. */
export interface ErrorData {
  code: string;
  message: string;
  /** The next step, usually a command. */
  hint?: string;
  /** Where it happened, as `file:line:column`. */
  place?: string;
  details?: Record<string, Json | undefined>;
}

type ErrorExtras = Omit<ErrorData, 'code' | 'message'> & { cause?: unknown };

export class CairnError extends Error implements ErrorData {
  override name = 'CairnError';
  readonly code: string;
  declare hint?: string;
  declare place?: string;
  declare details?: ErrorData['details'];

  constructor(code: string, message: string, { cause, ...extras }: ErrorExtras = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.assign(this, extras);
  }
}
