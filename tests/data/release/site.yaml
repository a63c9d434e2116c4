schema: 1
archive: runs.sqlite
stations: stations.yaml
title: Links of the release
listen: 127.0.0.1:0
url: http://localhost/udpmon
max-age: 3h
tests:
  users:
    operator: "pbkdf2:sha256:600000$ae0ibQnuhix0QxTO$629e17f4b893248274df3aa0fe9e4d5898bd20abd419e965e9065d31da8c5f7c"  # example-password
  via: local
  station: Onsala
  per-hour: 20
  verify-tls: true
