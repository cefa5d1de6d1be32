export const text = (description: string) => ({ type: 'string', description }) as const;
export const texts = (description: string) => ({ type: 'array', items: { type: 'string' }, description }) as const;

export const WORKFLOW_FIELD = text('A workflow file, or a name from `cairn list`.');
