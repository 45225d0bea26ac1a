// A random sequence of steps by editors whose tabs each run the page's own outbox against the real service.
// Gives what happened, for test_outbox.py to judge.

async ({ seed, steps, editors, list, titles }) => {
  const [{ Outbox }, { Verdicts }, { store }, { fetchNews, recordVerdict }] = await Promise.all(
    ["outbox", "verdicts", "storage", "api"].map((name) => import(`./page/${name}.js`)),
  );
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const oneOf = (items) => items[Math.floor(random() * items.length)];
  const news = async (since) => (await fetchNews({ id: "books" }, list, { since })).verdicts;
  const away = () => Object.assign(new Error(""), { status: 0 });
  const events = [];

  // One request at a time, so that the events are in the service's order.
  let turn = Promise.resolve();
  function deliver(change) {
    const answer = turn.then(async () => {
      const standing = await recordVerdict(change);
      events.push({ ...change, kind: "recorded", standing: standing.labels });
      return standing;
    });
    turn = answer.catch(() => {});
    return answer;
  }

  function openTab(browser) {
    const outbox = new Outbox(store(() => browser.storage), async (change) => {
      if (browser.network === "away") throw away();
      const answer = deliver(change);
      if (browser.network !== "loses answers") return answer;
      await answer.catch(() => {});
      throw away();
    });
    const verdicts = new Verdicts(outbox);
    outbox.onChange = (_, standing) => standing && verdicts.take(standing);
    const flush = () => outbox.flush().catch((error) => error.status === 0 || Promise.reject(error));
    const sync = () => outbox.catchUp(async () => verdicts.takeNews(await news(verdicts.since)));
    return { outbox, verdicts, flush, sync };
  }

  const webStorage = {
    getItem(key) { return this[key] ?? null; },
    setItem(key, value) { this[key] = value; },
    removeItem(key) { delete this[key]; },
  };
  const browsers = editors.map((editor) => ({ editor, network: "up", storage: Object.create(webStorage) }));
  for (const browser of browsers) browser.tabs = [openTab(browser), openTab(browser)];

  function decide({ editor }, { outbox }, held, insists) {
    events.push({ ...held, kind: "told", editor, standing: held.standing.labels });
    if (!insists) return outbox.discard(held);
    outbox.insist(held);
    events.push({ ...outbox.latestFor(held.title), kind: "made", onScreen: held.standing.labels });
  }

  // She works in her first tab. The second stays open, and sends what it finds.
  const STEPS = {
    change({ editor }, { outbox, verdicts }) {
      const [title, label] = [oneOf(titles), oneOf(["Garten", "Garten", "Backen", "Kochen", null])];
      const [onScreen, labels] = [verdicts.of(title)?.labels ?? null, label && [label]];
      if (String(onScreen) === String(labels)) return;
      verdicts.change({ project: "books", title, labels, main: label, shown: onScreen ?? [], editor, browser: editor });
      events.push({ ...outbox.latestFor(title), kind: "made", onScreen });
    },
    undo(_, { outbox, verdicts }) {
      if (verdicts.canUndo) events.push({ ...outbox.latestFor(verdicts.undo()), kind: "made" });
    },
    send: ({ tabs }) => oneOf(tabs).flush(),
    sendTwice: ({ tabs }) => Promise.all(tabs.map((tab) => tab.flush())),
    sync: ({ network, tabs }) => network === "up" && oneOf(tabs).sync(),
    network: (browser) => (browser.network = oneOf(["up", "up", "away", "loses answers"])),
    async reload(browser) {
      if (browser.network !== "up") return;
      browser.tabs[0] = openTab(browser);
      await browser.tabs[0].sync();
    },
    decide: (browser, tab) => tab.outbox.held.slice(0, 1).forEach((held) => decide(browser, tab, held, random() < 0.5)),
  };
  const weighted = [...Object.keys(STEPS), "change", "change", "change", "undo", "send"];
  for (let step = 0; step < steps; step++) {
    const browser = oneOf(browsers);
    await STEPS[oneOf(weighted)](browser, browser.tabs[0]);
  }

  for (const browser of browsers) {
    browser.network = "up";
    await STEPS.sendTwice(browser);
    for (const held of browser.tabs[0].outbox.held) decide(browser, browser.tabs[0], held, false);
  }
  const tabs = browsers.flatMap((browser) => browser.tabs);
  for (const tab of tabs) await tab.sync();
  const standing = await news(0);
  return {
    events,
    stored: browsers.flatMap(({ storage }) => Object.keys(storage)),
    standing: titles.map((title) => standing.findLast((verdict) => verdict.title === title)?.labels ?? null),
    onScreen: tabs.map(({ verdicts }) => titles.map((title) => verdicts.of(title)?.labels ?? null)),
  };
}
