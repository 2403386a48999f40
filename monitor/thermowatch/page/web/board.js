// The whole page, drawn from the address and from a source. The service is one source, and a report another:
//
//   standing()                    each asset's condition, health and alarms' names
//   extent(at)                    the first and the last time that there is
//   moments(places, time, brief)  by place, the result at that time, or the latest for null
//   table(at, span), trend(at)    rows to draw: for a span, and for the whole extent
//   ledger(at, span)              days and cycles
//   log(at, span, filter)         alarms, of all assets if `at` is null
//
// Each answers at once with what it has, which may be nothing yet. A source calls `draw` when it has more.
import { CARDS_ON_A_PAGE, address, addressOf, go, isLookingBack, watchAddress } from "./address.js";
import { showLog } from "./alarms.js";
import { Card } from "./card.js";
import { byId, element, fill, link } from "./dom.js";
import { showFindings } from "./findings.js";
import { READERS_ZONE, fixed, matches, moment } from "./format.js";
import { listRow } from "./list.js";
import { plant } from "./plant.js";
import { SpanControls, chosenMoment, spanIn } from "./span.js";

const ROWS_ON_A_PAGE = 200;
const SHEETS_ON_PAPER = 20;
const BY_NAME = new Intl.Collator("en", { numeric: true });
const ORDERS = { condition: "worst first", health: "least healthy first", name: "by name" };

export class Board {
  constructor(source) {
    this.source = source;
    this.cards = new Map();
    this.controls = new SpanControls();
    this.asset = address.asset;
    this.isOnPaper = false;

    byId("filter").addEventListener("input", ({ target }) => go({ filter: target.value, page: 1, asset: null }));
    byId("sort").addEventListener("change", ({ target }) => go({ sort: target.value, page: 1 }));
    byId("previous").addEventListener("click", () => go({ page: Math.max(this.page - 1, 1) }));
    byId("next").addEventListener("click", () => go({ page: Math.min(this.page + 1, this.pages) }));
    byId("log").addEventListener("toggle", () => this.draw());
    for (const key of ["units", "layout"]) {
      for (const button of byId(key).children) button.addEventListener("click", () => go({ [key]: button.value }));
    }
    addEventListener("beforeprint", () => this.usePaper(true));
    addEventListener("afterprint", () => this.usePaper(false));
    watchAddress(() => this.follow());
    this.openLog();
  }

  follow() {
    const [left, isElsewhere] = [this.asset, this.asset !== address.asset];
    this.asset = address.asset;
    this.lastTime = null;
    if (isElsewhere && left === null) this.scrolled = scrollY;
    if (isElsewhere || address.filter !== this.filter) this.openLog();
    this.draw();
    if (!isElsewhere || document.activeElement === byId("filter")) return;
    scrollTo(0, address.asset === null ? (this.scrolled ?? 0) : 0);
    const links = [...document.querySelectorAll(address.asset === null ? "main a" : "#back a")];
    (links.find((each) => each.text === plant.assets[left]?.name) ?? links[0])?.focus({ preventScroll: true });
  }

  openLog() {
    this.filter = address.filter;
    if (plant.run || address.asset !== null) byId("log").open = true;
  }

  /** A canvas has its size and its colours in it, so all are made anew. */
  usePaper(isOnPaper) {
    this.isOnPaper = isOnPaper;
    document.documentElement.classList.toggle("paper", isOnPaper);
    this.arrange([]);
    this.draw();
  }

  draw() {
    const { source } = this;
    this.showChoices();
    const current = source.standing();
    if (!current) return;
    if (!isLookingBack() || !this.standing) this.standing = current; // the order holds still with the rest
    const extent = source.extent(address.asset);
    this.lastTime ??= extent[1]; // when the address was chosen, so that its values hold still
    const span = spanIn(extent);
    const log = source.log(address.asset, span, address.asset === null ? address.filter : "");
    showCounts(current.conditions);
    source.showPresent?.();
    this.controls.show({ span, extent });
    const printed = `The charts show ${moment(span[0])} to ${moment(span[1])}, in ${READERS_ZONE}.`;
    fill(byId("printed"), [`${printed} The pale band round a line is its 90% interval.`]);
    if (log) showLog(log, source);
    if (address.asset === null) this.drawOverview(log);
    else this.drawAssets([address.asset], [], true);
  }

  drawOverview(log) {
    const matching = this.matching(address.filter.trim() && log ? log.places : []);
    const isInSheets = this.isOnPaper && Boolean(plant.run);
    const places = isInSheets ? matching : this.turnPage(matching);
    if (plant.run) showFindings(places);
    if (isInSheets) {
      const cut = ` Only the first ${SHEETS_ON_PAPER} assets have charts; filter to print others.`;
      if (places.length > SHEETS_ON_PAPER) byId("printed").append(cut);
      this.drawAssets(places.slice(0, SHEETS_ON_PAPER), [], true);
    } else if (address.layout === "cards") this.drawAssets(places, [], false);
    else this.drawAssets([], places, false);
  }

  drawAssets(inCards, inRows, isWhole) {
    const moments = this.source.moments([...inCards, ...inRows], chosenMoment(this.lastTime), inRows.length > 0);
    for (const card of this.arrange(inCards, isWhole)) {
      card.update(moments[card.at], plant.conditions[this.standing.conditions[card.at]]);
    }
    fill(
      byId("list"),
      inRows.map((at) => listRow(at, moments[at], this.standing)),
    );
  }

  showChoices() {
    const isOne = address.asset !== null;
    document.body.classList.toggle("one", isOne);
    fill(byId("back"), [isOne && link(addressOf({ asset: null }), "← All assets")]);
    if (byId("filter").value !== address.filter) byId("filter").value = address.filter;
    if (byId("sort").value !== address.sort) byId("sort").value = address.sort;
    for (const key of ["units", "layout"]) {
      for (const button of byId(key).children) button.setAttribute("aria-pressed", button.value === address[key]);
    }
  }

  /** The assets that the filter finds, in their order. Those in `logged` have an alarm in the log that it finds. */
  matching(logged) {
    const { conditions, healths, alarmNames } = this.standing;
    const found = [...plant.assets.keys()].filter((at) => {
      const { name, kind } = plant.assets[at];
      const text = [name, kind, plant.conditions[conditions[at]], ...alarmNames[at]].join(" ");
      return matches(text, address.filter) || logged.includes(at);
    });
    const score = (at) => healths[at]?.[0] ?? Number.MAX_VALUE;
    const orders = {
      condition: (a, b) => conditions[b] - conditions[a],
      health: (a, b) => score(a) - score(b) || conditions[b] - conditions[a],
      name: (a, b) => BY_NAME.compare(plant.assets[a].name, plant.assets[b].name),
    };
    return found.sort(orders[address.sort]);
  }

  /** The buttons are never `disabled`, which would take the focus from them. */
  turnPage(matching) {
    const size = address.layout === "cards" ? CARDS_ON_A_PAGE : ROWS_ON_A_PAGE;
    this.pages = Math.max(Math.ceil(matching.length / size), 1);
    this.page = Math.min(address.page, this.pages);
    const first = (this.page - 1) * size;
    const places = matching.slice(first, first + size);
    byId("previous").hidden = byId("next").hidden = this.pages === 1;
    byId("previous").setAttribute("aria-disabled", this.page === 1);
    byId("next").setAttribute("aria-disabled", this.page === this.pages);
    const which = `${fixed(first + 1)} to ${fixed(first + places.length)} of ${fixed(matching.length)}`;
    fill(byId("showing"), [places.length ? `${which}, ${ORDERS[address.sort]}` : "No asset matches the filter"]);
    return places;
  }

  /** The cards of these assets, made where they are new, and put in this order. */
  arrange(places, isWhole) {
    for (const [at, card] of this.cards) {
      if (places.includes(at) && card.isWhole === isWhole) continue;
      card.close();
      this.cards.delete(at);
    }
    return places.map((at, position) => {
      if (!this.cards.has(at)) this.cards.set(at, new Card(this.source, at, isWhole));
      const card = this.cards.get(at);
      const there = byId("cards").children[position] ?? null;
      if (there !== card.node) byId("cards").insertBefore(card.node, there);
      return card;
    });
  }
}

function showCounts(conditions) {
  const counts = plant.conditions.map((word, rank) => [word, conditions.filter((each) => each === rank).length]);
  const present = counts.filter(([, count]) => count).reverse();
  fill(
    byId("counts"),
    present.map(([word, count]) => element(`span.pill.${word}`, `${count} ${word}`)),
  );
}
