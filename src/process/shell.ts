/** What runs the shell text of a graph, or of the configuration. */
export const SHELL = process.platform === 'win32' ? ['powershell', '-NoProfile', '-Command'] : ['sh', '-e', '-c'];
