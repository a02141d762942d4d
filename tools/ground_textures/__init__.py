"""Draws Karst's ground textures. Every picture wraps round at its edges, and lengths are in its pixels."""
