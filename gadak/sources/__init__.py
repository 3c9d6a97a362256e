"""HTTP and each product's quirks. Sources yield neutral records and know no SQL."""
