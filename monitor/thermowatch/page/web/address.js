// All that the reader has chosen. It lives in the address, so that any view can be bookmarked or sent on.
import { plant } from "./plant.js";

const HOUR_S = 3600;
export const DAY_S = 24 * HOUR_S;
export const RANGES_S = {
  "1h": HOUR_S,
  "6h": 6 * HOUR_S,
  "24h": DAY_S,
  "48h": 2 * DAY_S,
  "7d": 7 * DAY_S,
  "30d": 30 * DAY_S,
  "1y": 365 * DAY_S,
  all: 29 * 365 * DAY_S,
};
export const CARDS_ON_A_PAGE = 12;

const USUAL = {
  units: plant.system,
  filter: "",
  asset: null, // its place in the plant
  range: plant.run ? "all" : "48h",
  from: null,
  to: null,
  at: null,
  sort: "condition",
  layout: plant.assets.length > CARDS_ON_A_PAGE ? "list" : "cards",
  page: 1,
};
const WORDS = {
  units: ["si", "us"],
  range: Object.keys(RANGES_S),
  sort: ["condition", "health", "name"],
  layout: ["cards", "list"],
};
const TIMES = ["from", "to", "at"];

export const address = {};
export const isLookingBack = () => address.from !== null || address.at !== null;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const place = plant.assets.findIndex((asset) => asset.name === given.get("asset"));
  Object.assign(address, USUAL, { filter: given.get("filter") ?? "", asset: place < 0 ? null : place });
  address.page = Math.max(parseInt(given.get("page")) || 1, 1);
  for (const [key, known] of Object.entries(WORDS)) if (known.includes(given.get(key))) address[key] = given.get(key);
  for (const key of TIMES) {
    const time = Date.parse(given.get(key)) / 1000;
    if (time > -RANGES_S.all && time < 1e10) address[key] = time;
  }
  const length = address.to - address.from;
  if (address.from === null || address.to === null || length <= 0 || length > RANGES_S.all) {
    address.from = address.to = null;
  }
}

function spelled(key, choice) {
  if (key === "asset") return plant.assets[choice].name;
  return TIMES.includes(key) ? new Date(Math.round(choice * 1000)).toISOString().replace(".000", "") : choice;
}

/** The address with these changes. */
export function addressOf(changes) {
  const chosen = Object.entries({ ...address, ...changes });
  const unusual = chosen.filter(([key, choice]) => key === "units" || choice !== USUAL[key]);
  const fields = new URLSearchParams(unusual.map(([key, choice]) => [key, spelled(key, choice)]));
  return `#${String(fields).replaceAll("%3A", ":")}`;
}

let onAddress = () => {};

export function watchAddress(changed) {
  onAddress = () => {
    readAddress();
    changed();
  };
  addEventListener("hashchange", onAddress);
}

/** The browser's Back button undoes a change that `isAStep`. */
export function go(changes, { isAStep = false } = {}) {
  history[isAStep ? "pushState" : "replaceState"](null, "", addressOf(changes));
  onAddress();
}

readAddress();
