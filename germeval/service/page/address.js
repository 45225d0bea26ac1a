// The address names the model, the open list and the view, so that a link, a reload and Back all work.

export const inAddress = (name) => new URLSearchParams(location.search).get(name);

function addressWith(values) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(values)) {
    if (value === null) address.searchParams.delete(name);
    else address.searchParams.set(name, value);
  }
  return address;
}

/** Change the address without a step in the browser's history. A null takes the name out. */
export const setAddress = (values) => history.replaceState(history.state, "", addressWith(values));

/** Change the address as a step that Back takes back. */
export function goTo(values) {
  const address = addressWith(values);
  if (address.href !== location.href) history.pushState({ isOwnStep: true }, "", address);
}

/** After a link straight to a list, Back should lead to the other lists and not away from the site. */
export function putShelfBehindList() {
  const list = inAddress("list");
  if (!list || history.state?.isOwnStep) return;
  setAddress({ list: null });
  goTo({ list });
}
