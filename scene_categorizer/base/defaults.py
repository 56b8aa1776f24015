"""Defaults that the command line shows without importing anything slow."""

FOLDER_FPS = 10.0
