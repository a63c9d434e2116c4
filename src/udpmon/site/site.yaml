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

# Without this section the site is read-only. It needs 'stations' too, and a hash in place of
# HASH: 'udpmon site --hash-password' prints one.
#tests:
#  users:
#    alice: "HASH"
#  per-hour: 20       # tests that each user may start
#  verify-tls: true   # or a file of the nodes' certificates or their CA, or false
#  # Tests go through pScheduler or 'udpmon serve', as the station list says. With these two lines
#  # this host is one end itself, and only the other end's policy caps a test.
#  #via: local
#  #station: Onsala
