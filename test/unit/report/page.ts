import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import type { Browser, Page } from "playwright-core";
import type { Results } from "../../../lib/model/results.js";
import { renderHtml } from "../../../lib/report/html/page.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { launchChromium } from "./chromium.js";
import { useScratch } from "./samples.js";

export const LAPTOP = { width: 1280, height: 720 };
export const PHONE = { width: 390, height: 700 };

/** One tab for the enclosing suite. A test fails if its page throws, logs or loads anything. */
export function usePage() {
  const path = useScratch();
  let browser: Browser;
  let page: Page;
  let complaints: string[] = [];

  before(async () => {
    browser = await launchChromium();
    page = await browser.newPage({ offline: true, hasTouch: true });
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || complaints.push(`loaded ${request.url()}`));
  });
  afterEach(() => expect(complaints).to.eql([]));
  after(() => browser?.close());

  const texts = async (selector: string): Promise<string[]> =>
    (await page.locator(selector).allTextContents()).map((text) => text.replace(/ +/g, " ").trim());
  return {
    path,
    texts,
    shownRows: () => texts("#matrix .claim:visible"),
    async open(results: Results, { hash = "", size = LAPTOP } = {}): Promise<Page> {
      complaints = [];
      writeFileSync(path("index.html"), renderHtml(viewOf(results)));
      await page.setViewportSize(size);
      await page.goto(pathToFileURL(path("index.html")).href + hash);
      return page;
    },
    async press(...keys: string[]): Promise<void> {
      for (const key of keys) await page.keyboard.press(key);
    },
    /** Whether the first match is wholly on the screen. */
    async isOnScreen(selector: string): Promise<boolean> {
      const [box, screen] = [await page.locator(selector).first().boundingBox(), page.viewportSize()!];
      return (
        !!box && box.x >= 0 && box.y >= 0 && box.x + box.width <= screen.width && box.y + box.height <= screen.height
      );
    },
  };
}
