"""Changing tables. The engine computes the rows; what is allowed and what is committed is decided here."""
