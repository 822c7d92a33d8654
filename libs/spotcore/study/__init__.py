"""A study: from a sample sheet to tables and a report."""
