"""Simulated gels and studies with known truth."""
