"""What the map, the report and exports ask of the database, and reviews."""
