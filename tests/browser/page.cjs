// Uses a report in headless Chromium, and prints what it saw as JSON.
// Usage: node page.cjs CHROMIUM PAGE SEARCH [SCREENSHOT_PREFIX]
const { resolve } = require("node:path");
const { chromium } = require("playwright-core");
const [executablePath, file, search, screenshots] = process.argv.slice(2);

(async () => {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 } });
  const seen = { errors: [], requests: 0 };
  page.on("pageerror", (error) => seen.errors.push(error.message));
  page.on("console", (message) => seen.errors.push(message.text()));
  page.on("request", () => seen.requests++);
  const timed = async (name, action) => {
    const start = Date.now();
    await action();
    await page.evaluate(() => new Promise(requestAnimationFrame));
    seen[`${name}_ms`] = Date.now() - start;
  };
  const names = () => page.locator("tr.function .name").allTextContents();
  const frames = () => page.$$eval("#flame div", (all) => all.map((frame) => [frame.textContent, frame.style.width]).slice(0, 12));
  await timed("load", () => page.goto(`file://${resolve(file)}`));
  for (const colorScheme of screenshots ? ["light", "dark"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${screenshots}-${colorScheme}.png` });
  }
  [seen.loaded, seen.shown] = [(await names()).slice(0, 5), await page.textContent("#shown")];
  await page.click("tr.function");
  seen.opened = (await page.textContent(".detail")).slice(0, 500);
  await timed("sort", () => page.click("th.name button"));
  seen.sorted = (await names()).slice(0, 5);
  seen.frames = await frames();
  seen.colourless = await page.$$eval("#flame div", (all) => all.filter((frame) => getComputedStyle(frame).backgroundColor === "rgba(0, 0, 0, 0)").length);
  if (seen.frames.length > 1) {
    await timed("zoom", () => page.locator("#flame div:not(.folded)").last().click());
    seen.zoomed = await frames();
  }
  await timed("search", () => page.fill("#search", search));
  seen.found = (await names()).slice(0, 5);
  seen.injected = await page.locator("img, b").count();
  console.log(JSON.stringify(seen));
  await browser.close();
})();
