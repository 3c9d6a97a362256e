"""The mirror as tools for an agent. `server` and `arguments` need the extra `mcp`."""
