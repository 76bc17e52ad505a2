"""Rao's word statistics: counts, levels, information, strata, nulls and classifiers."""
