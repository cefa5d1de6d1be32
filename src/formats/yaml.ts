import { onDemand } from '../core/library.ts';

export const yaml = onDemand<typeof import('js-yaml')>('js-yaml');
