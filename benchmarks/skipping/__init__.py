"""What a statement costs as its table grows, and what a change writes."""
