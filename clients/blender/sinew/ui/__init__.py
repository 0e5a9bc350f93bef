"""The sidebar tab, and the overlay and handles in the viewport."""

from . import (
    bake_panels,
    contact_panels,
    direction_panels,
    gizmos,
    group_panel,
    main_panel,
    scene_panels,
    tuning_panels,
)

# Panels appear in this order.
CLASSES = (
    *main_panel.CLASSES,
    *group_panel.CLASSES,
    *tuning_panels.CLASSES,
    *bake_panels.CLASSES,
    *contact_panels.CLASSES,
    *direction_panels.CLASSES,
    *scene_panels.CLASSES,
    *gizmos.CLASSES,
)
