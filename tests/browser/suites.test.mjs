// A suite appears behind the curated cases, as totals that open into searchable, paged lists.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import { storyArguments, suiteSender } from "../e2e/support/made-up-suite.mjs";
import { startServer } from "../e2e/support/programs.mjs";
import { launch, openTab, overflow, violations } from "./support/browser.mjs";

const SUITE = "#suite-made-up";
const PLAIN = 120;
let server, browser;

before(async () => {
  [server, browser] = await Promise.all([startServer({ args: storyArguments(PLAIN) }), launch()]);
  await (await suiteSender(server)).sendStories("whole");
});

const figures = async (tab) => (await tab.page.locator(`${SUITE} .verdict`).allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
const paths = (tab) => tab.page.locator(".suite-tests tbody th > a").allInnerTexts();
const open = (tab, text) => tab.click(tab.page.locator(`${SUITE} a.verdict`, { hasText: text }));

test("a compiler's page has the curated cases, and then totals that open, page and search", async () => {
  const tab = await openTab(browser, server);
  await tab.visit("/compilers/gcc/12.2.0");
  assert.deepEqual(await figures(tab), ["2 likely bugs", "2 undetermined", "1 no tool at fault", "121 passed", "1 untested"]);
  assert.doesNotMatch(await tab.text("main"), /The test |t-bug/);
  assert.match(await tab.text("#findings"), /A curated bug/);

  await open(tab, "likely bugs");
  assert.deepEqual(await paths(tab), ["testsuite/bug.c", "testsuite/gnu-only.c"]);
  assert.match(await tab.text(".suite-tests tbody tr:first-child"), /GCC PR4242.*likely compiler bug.*-fno-tree-vrp/s);
  assert.deepEqual(await violations(tab.page), []);

  await open(tab, "passed");
  assert.match(await tab.text("#tests-page"), /Showing 100 of 121/);
  await tab.click(tab.page.locator("#tests-page").getByText("Next page"));
  assert.equal((await paths(tab)).at(-1), "testsuite/regression.c");

  await tab.page.fill("#find-made-up", " PR4242 ");
  await tab.press("Enter");
  assert.deepEqual([await paths(tab), await figures(tab)], [["testsuite/bug.c"], ["1 likely bugs"]]);

  await tab.visit("/compilers/clang/19.1.7?suite=made-up&tests=undetermined");
  assert.deepEqual(await paths(tab), ["testsuite/gnu-only.c"]);
  assert.doesNotMatch(await tab.text(".suite-tests"), /bug/i);
  await tab.visit("/compilers/gcc/14.2.0");
  assert.match(await tab.text(SUITE), /say little about that release and later ones/);
  await tab.close();
});

test("a setup, typed or pasted, gets the suite's totals and lists, on a phone too", async () => {
  const tab = await openTab(browser, server, { viewport: { width: 360, height: 740 } });
  const info = { machine: { cpu: { vendor: "AuthenticAMD", family: 25, model: 33 } }, toolchains: ["14.2.0", "12.2.0"].map((version) => ({ compiler: { family: "gcc", version } })) };
  for (const path of ["/affected?compiler=gcc+12.2.0&flags=-O2", `/affected?flags=-O2&setup=1#${new URLSearchParams({ info: JSON.stringify(info) })}`]) {
    await tab.visit(path);
    assert.match(await tab.text("#answer"), /Made-up <tests>: 2 likely bugs, and 2 failures of undetermined cause/);
    assert.ok(await tab.page.$$eval(`${SUITE} .verdict`, (cards) => cards.every((card) => card.scrollWidth <= card.clientWidth)));
    await open(tab, "undetermined");
    assert.deepEqual([await paths(tab), await overflow(tab.page)], [["testsuite/doubtful.c", "testsuite/feature.c"], 0]);
  }
  await tab.visit("/affected?compiler=gcc+12.2.0&flags=-O0");
  assert.match(await tab.text("#answer"), /Made-up <tests>: not run with a setup like yours\. With other flags or tools, \d+ tests failed/);
  await tab.close();
});

test("the other pages lead to the same lists, and a test's page has its origin", async () => {
  const tab = await openTab(browser, server);
  await tab.visit("/compare?from=gcc+12.2.0&to=gcc+14.2.0&flags=-O2");
  await open(tab, "new");
  assert.deepEqual(await paths(tab), ["testsuite/regression.c"]);
  await tab.visit("/reports/whole");
  await open(tab, "no tool at fault");
  assert.deepEqual(await paths(tab), ["testsuite/unclean.c"]);
  await tab.visit("/search?q=gnu-only.c");
  await tab.click(tab.page.locator(SUITE).getByText("1 test"));
  assert.deepEqual(await paths(tab), ["testsuite/gnu-only.c"]);

  await tab.visit("/");
  assert.doesNotMatch(await tab.text("main"), /The test |t-bug/);
  await open(tab, "likely bugs");
  await tab.click(tab.page.getByText("testsuite/bug.c"));
  assert.match(await tab.text("#origin"), /Made-up <tests>\s+Path\s+testsuite\/bug.c\s+Licence\s+GPL-3.0-or-later\s+Bug\s+GCC PR4242/);
  assert.equal(await tab.page.locator("#origin").getByText("GCC PR4242").getAttribute("href"), "https://bugs.example/4242");
  assert.deepEqual(await violations(tab.page), []);
  await tab.visit("/reproducers/t-feature");
  assert.doesNotMatch(await tab.text("#findings"), /bug/i);
  await tab.close();
});

// Not an after() hook: Node 18 runs those only once nothing is left open.
test("the server stops cleanly", async () => {
  await browser.close();
  assert.equal((await server.stop()).status, 0);
});
