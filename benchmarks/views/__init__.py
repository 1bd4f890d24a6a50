"""How much quicker an incremental refresh is than a recompute."""
