// An asset as one line of the overview.
import { addressOf } from "./address.js";
import { element, link, pill, titled } from "./dom.js";
import { words } from "./format.js";
import { conditionOf, plant } from "./plant.js";
import { headlines, healthText, reading, whenText } from "./values.js";

export function listRow(at, shown, standing) {
  const asset = plant.assets[at];
  const { isChosen, absent, result } = shown ?? {};
  const condition = !isChosen ? plant.conditions[standing.conditions[at]] : absent ? null : conditionOf(result);
  const names = isChosen ? result.alarms.map((alarm) => alarm.name) : standing.alarmNames[at];
  const health = !isChosen && standing.healths[at];
  const figures = headlines(asset).map((value) => {
    if (!result) return null;
    const { figure, unit, note } = reading(asset, value, result);
    return titled(element("span", element("small", `${value.title} `), element("b", `${figure} ${unit}`)), note);
  });
  const isBlind = result?.status === "blind";
  const whyBlind = isBlind && `${reading(asset, headlines(asset)[0], result).note}; ${whenText(shown)}`;
  return element(
    "div.row",
    element("span", condition && pill(condition)),
    titled(link(addressOf({ asset: at }), asset.name), words(asset.kind)),
    element("span.names", names.map(words).join(", ")),
    element("span.health", health && healthText(asset, health)),
    isBlind ? element("small", whyBlind) : element("div.figures", ...figures),
  );
}
