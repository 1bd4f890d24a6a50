"""The Spark Connect server that computes, embedded or remote, and its quirks."""
