"""From image files to linear signal, and checks of their quality."""
