// Small values in the browser. Where its storage is full or turned off, they last until the page is left.

function store(name) {
  const memory = new Map();
  const attempt = (work) => {
    try {
      return work(window[name]);
    } catch {
      return undefined;
    }
  };
  const get = (key) => attempt((storage) => JSON.parse(storage.getItem(`germeval ${key}`))) ?? memory.get(key);
  return {
    get,
    set(key, value) {
      memory.set(key, value);
      attempt((storage) => storage.setItem(`germeval ${key}`, JSON.stringify(value)));
    },
    remove(key) {
      memory.delete(key);
      attempt((storage) => storage.removeItem(`germeval ${key}`));
    },
    /** The values whose keys start with `prefix`, in the order of their keys. */
    all(prefix) {
      const keys = (attempt(Object.keys) ?? []).filter((key) => key.startsWith(`germeval ${prefix}`));
      return keys.sort().map((key) => get(key.slice("germeval ".length)));
    },
  };
}

export const kept = store("localStorage");
export const inThisTab = store("sessionStorage");

export const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** Tells this browser from all others. A reload and a second tab are not another editor. */
export const session = kept.get("browser") ?? randomId();
kept.set("browser", session);
