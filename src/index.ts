export { CairnError } from './core/errors.ts';
