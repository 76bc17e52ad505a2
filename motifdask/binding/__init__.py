"""Zhou's binding models: moments, efficiency, limits, fitting and scanning."""
