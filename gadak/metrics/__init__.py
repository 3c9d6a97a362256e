"""Figures about issues, each defined once and broken down by any field over any period.

`registry` defines the metrics. A `question.Question` names some of them, with `dimensions` to group
by, `periods`, and a `selection` of issues. `compiler` writes one SQL statement for it, and
`answer.ask` runs that. The command, MCP, recipes, the report and the forecast all call `ask`.
"""
