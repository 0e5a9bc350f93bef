"""Keeps simulated bones in step with Blender's timeline."""
