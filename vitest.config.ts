import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // These folders need moto, Chromium, ClamAV or a registry, and have npm scripts of their own.
    projects: [
      { extends: true, test: { name: "main", exclude: ["node_modules", "test/{emulated,browser,clamav,package}/**"] } },
      ...["emulated", "browser", "clamav", "package"].map((name) => ({
        test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 300_000, hookTimeout: 600_000 },
      })),
    ],
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: "100%",
  },
});
