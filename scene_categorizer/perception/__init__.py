"""From a camera's bytes to one frame's answer."""
