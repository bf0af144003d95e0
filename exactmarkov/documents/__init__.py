"""Worked solutions, answer checks, reports, diagrams and plots."""
