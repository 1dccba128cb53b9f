// The app's microphone, which is a file of typing.

import { expect } from "@playwright/test";
import { button, cleaned, download, open, select, test } from "./app.js";
import { chromiumOptions } from "./browser.js";
import { decibels, KEYBOARD, make, samplesOf } from "./sound.js";

test.use({ launchOptions: chromiumOptions(make("microphone.wav", "-t 10 -ar 48000", KEYBOARD)) });

test("it is seen cleaned, taught after a countdown, and recorded", async ({ page, context }) => {
  await context.grantPermissions(["microphone"]);
  await button(page, "Microphone").click();
  await button(page, "Turn on the microphone").click();
  await button(page, "Teach").click();
  await expect(page.getByText("Get ready to type")).toBeVisible();
  await page.keyboard.type("keys that press no button \n");
  await expect(page.getByLabel("Use My keyboard")).toBeChecked();

  const brightness = (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.reduce((sum, value, at) => sum + (at % 4 === 1 ? value : 0), 0);
  };
  const [before, after] = await Promise.all(
    ["Microphone", "Cleaned"].map((it) => page.getByLabel(`Spectrogram: ${it}`).evaluate(brightness)),
  );
  expect(after).toBeLessThan(0.8 * before);

  await button(page, "Record").click();
  await expect(page.locator(".count.live")).toHaveText(/0:(0[3-9]|[1-5])/);
  await button(page, "Stop recording").click();
  const take = samplesOf(await download(page));
  await select(page, "0", "59");
  await button(page, "Protect").click();
  const raw = samplesOf(await download(page));
  expect(raw.length).toBeGreaterThan(2 * 44100);
  expect(decibels(take)).toBeLessThan(decibels(raw) - 10);
});

test("a refusal says what to do, and costs no work", async ({ page, context }) => {
  await context.grantPermissions([]);
  await open(page, make("a.wav", "-t 1"));
  await button(page, "Microphone").click();
  await button(page, "Turn on the microphone").click();
  await expect(page.getByRole("alert")).toContainText("Allow the microphone in this site’s settings");
  await button(page, "Files").click();
  await cleaned(page);
});

test("a browser that lacks something is told so", async ({ page }) => {
  await page.addInitScript(() => delete window.AudioWorkletNode);
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("This browser lacks Web Audio");
});
