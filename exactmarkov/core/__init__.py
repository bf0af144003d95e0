"""Chains, their validation and graph structure, labelled results and verdicts."""
