"""Makes chains, links and colliders from what is already in the rig."""
