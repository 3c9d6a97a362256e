"""When work will be finished, judged by how fast work was finished lately."""
