"""Building motifs from words, matching them to known ones, and enrichment."""
