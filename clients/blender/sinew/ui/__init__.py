"""The sidebar tab, and the overlay in the viewport."""

from . import bake_panel, chain_panels, contact_panels, scene_panels

# Panels appear in this order.
CLASSES = (
    *scene_panels.CLASSES,
    *chain_panels.CLASSES,
    *contact_panels.CLASSES,
    *bake_panel.CLASSES,
)
