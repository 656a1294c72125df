"""Tuning, ablation, significance, explanations and the report."""
