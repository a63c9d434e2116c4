# A European e-VLBI array on permanent paths to one correlator, at 1, 2 and 4 Gbit/s, with
# esmond and MaDDash. Names and positions are real; hosts, modes and times are examples.
version: 1
mesh: European e-VLBI
period: 1h
duration: 30s
companions: [latency, trace, tcp]
esmond: https://archive.example.net/esmond/perfsonar/archive/
site: https://vlbi.example.net

stations:
  - name: JIVE
    role: correlator
    host: ps.jive.example.net
    circuit-address: 198.51.100.1
    latitude: 52.812
    longitude: 6.396
  - name: Effelsberg
    code: Ef
    role: telescope
    host: ps.effelsberg.example.net
    circuit-address: 192.0.2.11
    latitude: 50.525
    longitude: 6.884
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2, VDIF_8000-4096-32-2]
    observing:
      - {start: 2027-02-25 06:00, end: 2027-03-04 18:00}
  - name: Irbene
    code: Ir
    role: telescope
    host: ps.irbene.example.net
    circuit-address: 192.0.2.12
    latitude: 57.553
    longitude: 21.855
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2]
  - name: Jodrell Bank
    code: Jb
    role: telescope
    host: ps.jodrell.example.net
    circuit-address: 192.0.2.13
    latitude: 53.234
    longitude: -2.304
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2]
  - name: Medicina
    code: Mc
    role: telescope
    host: ps.medicina.example.net
    circuit-address: 192.0.2.14
    latitude: 44.521
    longitude: 11.647
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2, VDIF_8000-4096-32-2]
  - name: Metsähovi
    code: Mh
    role: telescope
    host: ps.metsahovi.example.net
    circuit-address: 192.0.2.15
    latitude: 60.218
    longitude: 24.393
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2]
  - name: Noto
    code: Nt
    role: telescope
    host: ps.noto.example.net
    circuit-address: 192.0.2.16
    latitude: 36.876
    longitude: 14.989
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2]
  - name: Onsala
    code: "On"
    role: telescope
    host: ps.onsala.example.net
    circuit-address: 192.0.2.17
    latitude: 57.393
    longitude: 11.918
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2, VDIF_8000-4096-32-2]
  - name: Toruń
    code: Tr
    role: telescope
    host: ps.torun.example.net
    circuit-address: 192.0.2.18
    latitude: 53.095
    longitude: 18.564
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2]
  - name: Westerbork
    code: Wb
    role: telescope
    host: ps.westerbork.example.net
    circuit-address: 192.0.2.19
    latitude: 52.915
    longitude: 6.633
    modes: [VDIF_8000-1024-16-2]
    reservations:
      - {id: WB-LIGHTPATH, capacity: 2G, mtu: 9000}
  - name: Yebes
    code: Ys
    role: telescope
    host: ps.yebes.example.net
    circuit-address: 192.0.2.20
    latitude: 40.525
    longitude: -3.087
    modes: [VDIF_8000-1024-16-2, VDIF_8000-2048-16-2, VDIF_8000-4096-32-2]
    observing:
      - {start: 2027-02-25 06:00, end: 2027-03-04 18:00}
