import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    exclude: ['test/real/**'],
    globalSetup: 'test/support/build.js',
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
