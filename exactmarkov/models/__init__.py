"""Chains from rules, from data and from named models."""
