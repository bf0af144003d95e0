"""Chains from files, and files from chains."""
