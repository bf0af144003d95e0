"""Sums and products with symbolic limits: closed forms, convergence, and the cases that they fall into."""
