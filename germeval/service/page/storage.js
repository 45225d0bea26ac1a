// Small values in the browser. Where its storage is full or turned off, they last until the page is left.

const PREFIX = "germeval ";

/** `open()` gives a Web Storage, or throws. */
export function store(open) {
  /** Only what the storage refused. All else is read anew each time, as another tab may have changed it. */
  const refused = new Map();
  const attempt = (work) => {
    try {
      return work(open());
    } catch {
      return undefined;
    }
  };
  const get = (key) => refused.get(key) ?? attempt((storage) => JSON.parse(storage.getItem(PREFIX + key))) ?? undefined;
  return {
    get,
    set(key, value) {
      refused.set(key, value);
      attempt((storage) => {
        storage.setItem(PREFIX + key, JSON.stringify(value));
        refused.delete(key);
      });
    },
    remove(key) {
      refused.delete(key);
      attempt((storage) => storage.removeItem(PREFIX + key));
    },
    /** The values whose keys start with `start`, in the order of their keys. */
    all(start) {
      const stored = (attempt(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
      const keys = new Set([...stored, ...refused.keys()].filter((key) => key.startsWith(start)));
      return [...keys].sort().map(get).filter(Boolean);
    },
  };
}

export const kept = store(() => localStorage);
export const inThisTab = store(() => sessionStorage);

export const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** `session` tells this page from all others. A reload and a second tab have the same `browser`. */
export const visitor = { session: randomId(), browser: kept.get("browser") ?? randomId() };
kept.set("browser", visitor.browser);
