// What the viewer takes from the bake's preview page.
export { blankSheet, byId, element, layerSwitches } from "../../../cli/preview/page/elements.js";
export {
  type Inspection,
  type InspectResult,
  readInspection,
} from "../../../cli/preview/page/inspection.js";
export {
  drawOverlay,
  drawSkeleton,
  type Layer,
  LAYERS,
} from "../../../cli/preview/page/overlay.js";
export { Pen } from "../../../cli/preview/page/pen.js";
