"""Types, parameters, errors and atomic files."""
