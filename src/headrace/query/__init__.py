"""The way of a query: bind its names, resolve them to data, check grants, execute, write."""
