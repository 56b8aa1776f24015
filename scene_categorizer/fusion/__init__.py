"""From frames, fixes and a map to a steady answer."""
