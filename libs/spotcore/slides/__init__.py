"""A run over many array slides: its sheet, tables and report."""
