import { testExecutor } from './contract.js';
import { flowProject } from './support.js';

testExecutor(flowProject);
