"""The inputs and rows of scripts/bench."""
