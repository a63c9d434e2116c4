# The web site: udpmon site --config FILE. Restart it after a change.
# A relative path starts at this file's folder.
schema: 1

# A SQLite file, or the URL of esmond or OpenSearch.
archive: /var/lib/udpmon/runs.sqlite

# The station list of 'udpmon mesh'. It gives the grid its names and empty cells, and the
# site its map and reservations. It is read again whenever it changes.
#stations: stations.yaml

#title: e-VLBI links
#listen: 127.0.0.1:8233

# Where browsers reach the site, when a proxy stands in front of it.
#url: https://ps.example.net/udpmon

# A cell whose latest run is older is stale. Default: three periods of the station list, or 3h.
#max-age: 3h

# Without this section the site is read-only.
#tests:
#  users:
#    alice: "the output of: udpmon site --hash-password"
#  via: pscheduler    # or local: 'udpmon run' on this host, against 'udpmon serve'
#  #station: Onsala   # with via: local, the station that this host is
#  per-hour: 20       # tests that each user may start
#  verify-tls: true   # or a file of the nodes' certificates or their CA, or false
