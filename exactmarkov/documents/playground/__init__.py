"""A web page on which to change a chain's parameters and watch it run."""
