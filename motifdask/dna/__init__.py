"""The alphabet, packed sequences, backgrounds and the motif type."""
