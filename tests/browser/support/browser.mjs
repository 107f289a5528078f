// Drives the dashboard in the system's Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const PAGE_BYTES_MAX = 150_000;
const PATIENCE_MS = 120_000;

export function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH: run scripts/install-packages test");
  return chromium.launch({ executablePath });
}

/** A tab on one server. `problems` gathers console errors and requests to other hosts. */
export async function openTab(browser, server, options = {}) {
  const viewport = { width: 1280, height: 900 };
  const page = await browser.newPage({ baseURL: server.url, viewport, ...options });
  const problems = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(`${page.url()}: ${error.stack}`));
  page.on("console", (message) => {
    if (message.type() === "error") problems.push(`${message.location().url}: ${message.text()}`);
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(server.url)) problems.push(`asked for ${request.url()}`);
  });

  /** Waits until the page that the URL names is drawn. */
  const settled = () => page.locator('main[aria-busy="false"]').waitFor();

  return {
    page,
    problems,
    settled,
    visit: (path) => page.goto(path).then(settled),
    click: (locator) => locator.click().then(settled),
    press: (key) => page.keyboard.press(key).then(settled),
    text: (selector) => page.locator(selector).innerText(),
    /** Goes back or forward. The router starts at once on popstate, before this listener runs. */
    async travel(steps) {
      await page.evaluate((steps) => {
        const arrived = new Promise((done) => addEventListener("popstate", () => done()));
        history.go(steps);
        return arrived;
      }, steps);
      await settled();
    },
    async close() {
      await page.close();
      assert.deepEqual(problems, []);
    },
  };
}

/** What axe-core finds, by all of its rules. */
export async function violations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const found = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return found.violations.map(({ id, impact, nodes }) => {
    return `${impact} ${id}: ${nodes[0].target} ${nodes[0].failureSummary}`;
  });
}

/** How far the page sticks out to the side of the window, in pixels. */
export function overflow(page) {
  return page.evaluate(() => {
    const { scrollWidth, clientWidth } = document.documentElement;
    return Math.max(0, scrollWidth - clientWidth);
  });
}

/** What a page takes with an empty cache: headers and all, as compressed on the wire. */
export async function firstLoadBytes({ page, visit }, path) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.clearBrowserCache");
  await devtools.detach();
  await visit(path);
  return page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
}
