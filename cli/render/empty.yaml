# Stands in for Longhorn's manifest where there is no copy of it and no network.
