"""Regions, promoters and matched controls."""
