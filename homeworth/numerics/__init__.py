"""Array arithmetic that both preparation and models use."""
