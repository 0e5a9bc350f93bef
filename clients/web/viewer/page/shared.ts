// What the viewer takes from the bake's preview page.
export { blankSheet, byId, element, layerSwitches } from "../../overlay/elements.js";
export { type Inspection, type InspectResult, readInspection } from "../../overlay/inspection.js";
export { drawOverlay, drawSkeleton, type Layer, LAYERS } from "../../overlay/overlay.js";
export { Pen } from "../../overlay/pen.js";
