"""Foundations: errors, plugins, tables, safe output, versioned files and threads."""
