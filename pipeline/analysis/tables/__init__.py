"""Tables as values, which `render` turns into files."""
