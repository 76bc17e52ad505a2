"""Tissue specificity and influence between time series."""
