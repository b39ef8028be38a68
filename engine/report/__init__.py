"""The situation report: one HTML page that needs no server, script or network."""
