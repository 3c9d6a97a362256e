"""Tables for other tools: workbooks, Parquet and text files."""
