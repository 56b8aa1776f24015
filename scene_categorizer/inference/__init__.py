"""The model file, the back ends and the engine cache."""
