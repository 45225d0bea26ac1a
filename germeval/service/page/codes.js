// A title's codes in the trade's schemes, and the rule of a scheme that its labels break.

import { element, fill } from "./dom.js";
import { t } from "./language.js";

const TITLES = { thema: "Thema", wgs: "WGS", bisac: "BISAC", bic: "BIC" };

export function showCodes(place, { codes, typed = [], breach } = {}) {
  const lines = Object.entries(codes ?? {})
    .filter(([, listed]) => listed.length)
    .map(([scheme, listed]) => element("li", {}, `${TITLES[scheme] ?? scheme}: ${listed.join("; ")}`, typed.includes(scheme) && element("small", {}, ` ${t("typed by an editor")}`)));
  fill(place, breach ? [...lines, element("li", { className: "breach" }, t("Not ready for the trade: {breach}.", { breach }))] : lines);
}
