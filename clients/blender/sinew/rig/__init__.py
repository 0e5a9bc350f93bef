"""An armature as the daemon sees it: bones, chains, colliders and the physics document."""
