// Files and corrections in the browser's IndexedDB. localStorage holds only about 5 MB, less than one file.
// Each correction is a record of its own, so saving one is quick and two tabs do not overwrite each other's.

const STORES = ["files", "documents", "corrections"];

const opened = new Promise((resolve, reject) => {
  const request = indexedDB.open("germeval", 1);
  request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let writing = 0;
addEventListener("beforeunload", (event) => writing && event.preventDefault());

/** Run `work` on the stores, and give the results of the requests that it returns. */
async function transact(mode, work) {
  const transaction = (await opened).transaction(STORES, mode);
  const requests = work(Object.fromEntries(STORES.map((name) => [name, transaction.objectStore(name)])));
  transaction.commit(); // At once, as a reload aborts what is not yet committed.
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return requests?.map((request) => request.result);
}

async function write(work) {
  writing += 1;
  try {
    await transact("readwrite", (stores) => void work(stores));
  } finally {
    writing -= 1;
  }
}

const correctionsOf = (key) => IDBKeyRange.bound([key, 0], [key, Infinity]);

export function saveFile(file, documents) {
  navigator.storage?.persist(); // Asks the browser not to clear it when the disk runs low.
  return write((stores) => {
    stores.files.put(file, file.key);
    stores.documents.put(documents, file.key);
  });
}

/** Without `labels`, the correction is taken back. */
export function saveCorrection(key, position, labels) {
  const at = [key, position];
  return write(({ corrections }) => (labels ? corrections.put([position, labels], at) : corrections.delete(at)));
}

export function removeFile(key) {
  return write(({ files, documents, corrections }) => {
    files.delete(key);
    documents.delete(key);
    corrections.delete(correctionsOf(key));
  });
}

export async function loadFile(key) {
  return transact("readonly", ({ files, documents }) => [files.get(key), documents.get(key)]);
}

export async function loadCorrections(key) {
  const [entries] = await transact("readonly", ({ corrections }) => [corrections.getAll(correctionsOf(key))]);
  return new Map(entries);
}

/** The saved files, newest first, each with its number of corrections. */
export async function listFiles() {
  const [files] = await transact("readonly", (stores) => [stores.files.getAll()]);
  const counts = await transact("readonly", ({ corrections }) => files.map(({ key }) => corrections.count(correctionsOf(key))));
  return files.map((file, i) => ({ ...file, checked: counts[i] })).sort((a, b) => b.opened - a.opened);
}
