"""One folder for each kind, with its decisions and its health. Pure."""
