import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./tests/browser.js";

/** Not the root, as the site must work under any path. */
const BASE = "/some/where/";
const PORT = 4179;
const baseURL = `http://localhost:${PORT}${BASE}`;

export default defineConfig({
  testDir: "tests",
  workers: 1,
  reporter: "list",
  // Generous, so that a busy machine fails nothing.
  timeout: 240_000,
  expect: { timeout: 90_000 },
  use: { baseURL, launchOptions: chromiumOptions(), serviceWorkers: "block" },
  webServer: { command: `npx vite preview app --base ${BASE} --port ${PORT} --strictPort`, url: baseURL },
});
