import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    exclude: ['test/real/**'],
    globalSetup: 'test/support/build.js',
    // Much of a test's time is spent waiting for the processes that it starts.
    maxWorkers: '150%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
