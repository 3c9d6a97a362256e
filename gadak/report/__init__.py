"""`gadak report`: flow charts in one HTML file."""
