// The app as a user drives it.

import { test as base, expect } from "@playwright/test";
import { temporary } from "./sound.js";

/** Every test also checks that the page throws nothing, and asks nothing of another address. */
export const test = base.extend({
  page: async ({ page, baseURL }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error));
    page.on(
      "request",
      (request) => request.url().startsWith(baseURL) || request.url().startsWith("blob:") || faults.push(request.url()),
    );
    await page.goto("");
    await expect(page.getByRole("main")).toBeVisible();
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

export const cleaned = (page) => expect(page.getByText(/^Cleaned: /)).toBeVisible();

export async function choose(page, opener, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), opener.click()]);
  await chooser.setFiles(files);
}

export function open(page, ...files) {
  return choose(page, page.getByRole("button", { name: /^(Choose|Add) files$/ }), files);
}

/** Presses a button, and returns the path of the file that it gives. */
export async function saved(page, saver) {
  const [download] = await Promise.all([page.waitForEvent("download"), saver.click()]);
  const path = temporary(download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

export async function download(page, format) {
  if (format) await page.getByLabel("Format").selectOption(format);
  return saved(page, button(page, "Download"));
}

export async function select(page, from, to) {
  for (const [label, time] of [
    ["From", from],
    ["To", to],
  ]) {
    const field = page.getByLabel(label, { exact: true });
    await field.fill(time);
    await field.press("Enter");
    await expect(field).toHaveValue(/^\d+:\d\d\.\d\d$/);
  }
}
