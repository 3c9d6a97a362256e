"""An invented Jira site, served without a network, for `gadak demo`, tests and benchmarks."""
