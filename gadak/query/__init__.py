"""Reading the mirror. `gadak sql` starts here, so imports stay few and standard."""
