// The assets, worst first, a page at a time. Only the cards that are on screen get their charts.
import { Card } from "./card.js";
import { byId, element, fill } from "./dom.js";
import { choice, words } from "./format.js";
import { plant } from "./plant.js";

const PAGE_SIZE = 12;

export class Board {
  /** `changed` is called when the reader filters, turns the page, scrolls to a card or changes the units. */
  constructor(changed) {
    this.cards = new Map();
    this.page = 0;
    this.watcher = new IntersectionObserver(
      (entries) => {
        for (const card of this.cards.values()) {
          card.onScreen = entries.findLast((entry) => entry.target === card.node)?.isIntersecting ?? card.onScreen;
        }
        changed();
      },
      { rootMargin: "200px" },
    );

    const turnTo = (page) => {
      this.page = page;
      scrollTo(0, 0);
      changed();
    };
    byId("filter").addEventListener("input", () => turnTo(0));
    byId("previous").addEventListener("click", () => turnTo(this.page - 1));
    byId("next").addEventListener("click", () => turnTo(this.page + 1));
    for (const button of byId("systems").children) {
      button.addEventListener("click", () => {
        this.useSystem(button.value);
        keepInAddress();
        changed();
      });
    }
    byId("filter").addEventListener("change", keepInAddress);

    const asked = new URLSearchParams(location.hash.slice(1));
    byId("filter").value = asked.get("filter") ?? "";
    this.useSystem(["si", "us"].includes(asked.get("units")) ? asked.get("units") : choice.system);
  }

  useSystem(system) {
    choice.system = system;
    for (const button of byId("systems").children) button.setAttribute("aria-pressed", button.value === system);
    this.keepOnly([]);
  }

  /** The places of the assets that belong on this page, given every asset's condition. */
  choose(conditions) {
    const terms = words(byId("filter").value).toLowerCase().split(/\s+/);
    const matching = [...plant.assets.keys()].filter((at) => {
      const { name, kind } = plant.assets[at];
      const text = words(`${name} ${kind} ${plant.conditions[conditions[at]]}`).toLowerCase();
      return terms.every((term) => text.includes(term));
    });
    matching.sort((a, b) => conditions[b] - conditions[a]);
    this.page = Math.max(0, Math.min(this.page, Math.ceil(matching.length / PAGE_SIZE) - 1));
    const first = this.page * PAGE_SIZE;
    const chosen = matching.slice(first, first + PAGE_SIZE);
    byId("pager").hidden = chosen.length === plant.assets.length;
    byId("previous").disabled = !first;
    byId("next").disabled = first + chosen.length === matching.length;
    byId("showing").textContent = chosen.length
      ? `${first + 1} to ${first + chosen.length} of ${matching.length}, worst first`
      : "No asset matches the filter";
    return chosen;
  }

  /** The cards of these assets, made where they are new, and put in this order. */
  arrange(places) {
    this.keepOnly(places);
    return places.map((at, position) => {
      if (!this.cards.has(at)) this.cards.set(at, new Card(at));
      const card = this.cards.get(at);
      const there = byId("cards").children[position] ?? null;
      if (there !== card.node) byId("cards").insertBefore(card.node, there);
      this.watcher.observe(card.node);
      return card;
    });
  }

  keepOnly(places) {
    for (const [at, card] of this.cards) {
      if (places.includes(at)) continue;
      this.watcher.unobserve(card.node);
      card.close();
      this.cards.delete(at);
    }
  }
}

/** So that a wall display can be bookmarked, and keeps its view when the service restarts. */
function keepInAddress() {
  location.replace(`#${new URLSearchParams({ units: choice.system, filter: byId("filter").value })}`);
}

export function showCounts(conditions) {
  const counts = plant.conditions.map((word, rank) => [word, conditions.filter((each) => each === rank).length]);
  const present = counts.filter(([, count]) => count).reverse();
  fill(
    byId("counts"),
    present.map(([word, count]) => element(`span.pill.${word}`, `${count} ${word}`)),
  );
}
