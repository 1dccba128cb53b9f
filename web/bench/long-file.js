// node bench/long-file.js FILE: cleans and downloads a file in the built app, and reports time and memory.
// Linux only, as it reads /proc.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { chromium } from "@playwright/test";
import { preview } from "vite";
import { button, open, select } from "../tests/app.js";
import { chromiumOptions } from "../tests/browser.js";
import { temporary } from "../tests/sound.js";

const profile = temporary("profile");

/** The sums over all of this browser's processes. Shared pages count once. */
function usage() {
  const total = { megabytes: 0, cpu: 0 };
  for (const id of readdirSync("/proc").filter(Number)) {
    try {
      const read = (name) => readFileSync(`/proc/${id}/${name}`, "utf8");
      if (!read("cmdline").includes(profile)) continue;
      const [user, system] = read("stat").split(") ")[1].split(" ").slice(11);
      total.cpu += (Number(user) + Number(system)) / 100;
      total.megabytes += /^Pss:\s*(\d+)/m.exec(read("smaps_rollup"))[1] / 1000;
    } catch {
      // The process has ended.
    }
  }
  return total;
}

const server = await preview({ root: `${import.meta.dirname}/../app`, logLevel: "error" });
// A private window would keep its storage in memory.
const context = await chromium.launchPersistentContext(profile, chromiumOptions());
const page = context.pages()[0];
page.setDefaultTimeout(0);
await page.goto(server.resolvedUrls.local[0]);
await page.evaluate(() => navigator.serviceWorker.ready);
await page.evaluate(() => {
  const observer = new PerformanceObserver((list) => {
    window.longest = Math.max(window.longest ?? 0, ...list.getEntries().map((entry) => entry.duration));
  });
  observer.observe({ type: "longtask" });
});

const idle = usage();
const start = performance.now();
let peak = 0;
const watch = setInterval(() => (peak = Math.max(peak, usage().megabytes)), 2000);
function report(what) {
  const [seconds, { cpu }] = [(performance.now() - start) / 1000, usage()];
  console.log(
    `${what} at ${seconds.toFixed(1)} s, ${(cpu - idle.cpu).toFixed(1)} s of CPU, peak ${peak.toFixed(0)} MB`,
  );
}
/** Polls slowly, so that waiting costs the page nothing. */
const appears = (selector, polling) => page.waitForFunction((it) => document.querySelector(it), selector, { polling });

console.log(`The idle browser takes ${idle.megabytes.toFixed(0)} MB`);
await open(page, process.argv[2]);
await appears(".play", 20);
await page.keyboard.press("Space");
await appears(".play.playing", 20);
report("Cleaned sound plays");
await page.keyboard.press("Space");

await appears(".status.done, .problem, .notice.error", 250);
report(await page.locator(".status.done, .problem, .notice.error").innerText());

await page.getByLabel("Format").selectOption("wav");
const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
report(`${(statSync(await download.path()).size / 1e6).toFixed(0)} MB downloaded`);

// The slowest place for a change is the end of a stretch.
await select(page, "58", "59");
await page.getByLabel("Strength").fill("5");
const changed = performance.now();
await page.keyboard.press("Space");
await appears(".play.playing", 20);
console.log(`A new setting plays after ${((performance.now() - changed) / 1000).toFixed(1)} s`);
console.log(`The page's longest task took ${await page.evaluate(() => window.longest ?? "under 50")} ms`);

clearInterval(watch);
await context.close();
await server.close();
