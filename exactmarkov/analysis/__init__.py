"""One module for each family of questions. Each states its equations and hands them down."""
