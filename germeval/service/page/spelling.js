// The spelling in which the searches compare a query with a text.

/** One spelling for "Küche", "kueche" and "KUCHE". */
export function fold(text) {
  const plain = text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  return plain.replaceAll("ß", "ss").replace(/([aou])e/g, "$1");
}
