"""What the orchestrator records about a job run."""
