export interface Usage {
  /** Every token that the model read, cached ones included. */
  inputTokens: number;
  outputTokens: number;
  /** The known cost. It is `null`, never 0, when no agent reported one. */
  costUsd: number | null;
}

export const NO_USAGE: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0, costUsd: null });

export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null ? b.costUsd : a.costUsd + (b.costUsd ?? 0),
  };
}
