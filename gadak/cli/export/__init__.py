"""Write the mirror out for other tools."""
