import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((part) => `--disable-${part}`);
export const PATIENCE = 60_000;

/** The program that the variable names, or else the first of these on PATH. */
export function programPath(variable, names) {
  const candidates = names.flatMap((name) =>
    (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)),
  );
  const path = process.env[variable] ?? candidates.find(existsSync);
  if (!path) throw new Error(`These tests need ${names[0]}: put it on PATH, or set ${variable} to its path.`);
  return path;
}

/** One browser for the file. Each page has cookies of its own, and fails its test on a script error or a CSP violation. */
export function useChromium(args = []) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: programPath("CHROMIUM", NAMES), args: [...QUIET, ...args] });
  });
  afterAll(() => browser?.close());

  return async function openPage(url, options = {}) {
    const context = await browser.newContext({
      permissions: ["clipboard-read", "clipboard-write"],
      locale: "en-US",
      ...options,
    });
    context.setDefaultTimeout(PATIENCE);
    const faults = [];
    context.on("weberror", (fault) => faults.push(fault.error().message));
    context.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    if (url) await page.goto(url);
    return page;
  };
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const row = (page, text) => page.getByRole("row").filter({ hasText: text });

/** An element's visible text on one line, polled until the assertion holds. */
export const expectText = (locator) =>
  expect.poll(async () => (await locator.innerText()).replace(/\s+/g, " "), { timeout: PATIENCE });

/** Clicks again if need be: "Copied" shows for two seconds only, and a preview that arrives can move the button. */
export async function copied(page, what) {
  const copy = async () => {
    await button(page, `Copy ${what}`).click();
    await button(page, `Copied ${what}`).waitFor({ timeout: 5000 });
  };
  await vi.waitFor(copy, { timeout: PATIENCE });
  return page.evaluate(() => navigator.clipboard.readText());
}

/** At desktop and phone width, in light and dark: no axe violation, and nothing that scrolls the page sideways. */
export async function expectAccessible(page, view) {
  await page.locator(".skeleton").first().waitFor({ state: "detached" });
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const [width, colorScheme] of [
    [360, "dark"],
    [1280, "light"],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect.soft({ view, width, found, overflow }).toEqual({ view, width, found: [], overflow: 0 });
  }
}
