"""What a .blend file stores: `scene.sinew` and `object.sinew`."""
