"""State diagrams: what they show, where each part goes, and their TikZ and DOT forms."""
