// What the document carries: the kinds' declarations, the assets and, in a report, the run.

export const carried = (id) => JSON.parse(document.getElementById(id).textContent);
export const plant = carried("plant");
export const kindOf = (asset) => plant.kinds[asset.kind];

/** The worse of a result's status and its alarms. */
export function conditionOf(result) {
  const severities = result.alarms.filter((alarm) => alarm.name !== "blind").map((alarm) => alarm.severity);
  return plant.conditions.findLast((word) => word === result.status || severities.includes(word));
}
