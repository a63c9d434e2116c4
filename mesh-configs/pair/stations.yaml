# The least that makes a mesh: one telescope, one correlator and an archive.
version: 1
mesh: Pair
esmond: https://archive.example.net/esmond/perfsonar/archive/

stations:
  - name: Onsala
    code: "On"
    role: telescope
    host: ps.onsala.example.net
    modes: [VDIF_8000-1024-16-2]
  - name: JIVE
    role: correlator
    host: ps.jive.example.net
