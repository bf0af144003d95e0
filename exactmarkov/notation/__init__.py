"""Text to expressions, and expressions to readable text and LaTeX."""
