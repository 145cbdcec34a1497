"""Text to the lines that the program meant to print."""
