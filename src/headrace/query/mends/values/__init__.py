"""Mends of single expressions. Each module lists its rules, with the operations they are for, in RULES."""
