"""The pages that show an alignment, and proposed landmarks or masks."""
