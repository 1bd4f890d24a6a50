"""What a stream costs as its folder, its history and its input grow."""
