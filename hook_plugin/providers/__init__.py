"""Models that hookmem runs or calls."""
