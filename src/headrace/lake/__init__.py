"""What a home stores: the catalog, volumes and Delta tables."""
