"""What gadak costs in time, memory and requests. Run `make bench ARGS=--help`."""
