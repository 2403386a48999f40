// What the document carries: the kinds' declarations, the assets and, in a report, the run.

export const plant = JSON.parse(document.getElementById("plant").textContent);
