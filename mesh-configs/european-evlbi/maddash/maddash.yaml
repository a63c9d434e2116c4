database: '/var/lib/maddash/'
serverHost: 'localhost'
http:
  port: 8881
groupMembers:
  -
    id: 'european-e-vlbi_jive'
    label: 'JIVE'
    map:
      default:
        address: 'ps.jive.example.net'
        data: '198.51.100.1'
  -
    id: 'european-e-vlbi_effelsberg'
    label: 'Effelsberg'
    map:
      default:
        address: 'ps.effelsberg.example.net'
        data: '192.0.2.11'
  -
    id: 'european-e-vlbi_irbene'
    label: 'Irbene'
    map:
      default:
        address: 'ps.irbene.example.net'
        data: '192.0.2.12'
  -
    id: 'european-e-vlbi_jodrell-bank'
    label: 'Jodrell Bank'
    map:
      default:
        address: 'ps.jodrell.example.net'
        data: '192.0.2.13'
  -
    id: 'european-e-vlbi_medicina'
    label: 'Medicina'
    map:
      default:
        address: 'ps.medicina.example.net'
        data: '192.0.2.14'
  -
    id: 'european-e-vlbi_metsahovi'
    label: 'Metsähovi'
    map:
      default:
        address: 'ps.metsahovi.example.net'
        data: '192.0.2.15'
  -
    id: 'european-e-vlbi_noto'
    label: 'Noto'
    map:
      default:
        address: 'ps.noto.example.net'
        data: '192.0.2.16'
  -
    id: 'european-e-vlbi_onsala'
    label: 'Onsala'
    map:
      default:
        address: 'ps.onsala.example.net'
        data: '192.0.2.17'
  -
    id: 'european-e-vlbi_torun'
    label: 'Toruń'
    map:
      default:
        address: 'ps.torun.example.net'
        data: '192.0.2.18'
  -
    id: 'european-e-vlbi_westerbork'
    label: 'Westerbork'
    map:
      default:
        address: 'ps.westerbork.example.net'
        data: '192.0.2.19'
  -
    id: 'european-e-vlbi_yebes'
    label: 'Yebes'
    map:
      default:
        address: 'ps.yebes.example.net'
        data: '192.0.2.20'
groups:
  european-e-vlbi_VDIF_8000-1024-16-2-row:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_westerbork'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_VDIF_8000-1024-16-2-col:
    - 'european-e-vlbi_jive'
  european-e-vlbi_VDIF_8000-2048-16-2-row:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_VDIF_8000-2048-16-2-col:
    - 'european-e-vlbi_jive'
  european-e-vlbi_VDIF_8000-4096-32-2-row:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_VDIF_8000-4096-32-2-col:
    - 'european-e-vlbi_jive'
  european-e-vlbi_latency-row:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_westerbork'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_latency-col:
    - 'european-e-vlbi_jive'
  european-e-vlbi_latency-back-row:
    - 'european-e-vlbi_jive'
  european-e-vlbi_latency-back-col:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_westerbork'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_trace-row:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_westerbork'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_trace-col:
    - 'european-e-vlbi_jive'
  european-e-vlbi_trace-back-row:
    - 'european-e-vlbi_jive'
  european-e-vlbi_trace-back-col:
    - 'european-e-vlbi_effelsberg'
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_westerbork'
    - 'european-e-vlbi_yebes'
  european-e-vlbi_tcp-row:
    - 'european-e-vlbi_irbene'
    - 'european-e-vlbi_jodrell-bank'
    - 'european-e-vlbi_medicina'
    - 'european-e-vlbi_metsahovi'
    - 'european-e-vlbi_noto'
    - 'european-e-vlbi_onsala'
    - 'european-e-vlbi_torun'
    - 'european-e-vlbi_westerbork'
  european-e-vlbi_tcp-col:
    - 'european-e-vlbi_jive'
checks:
  european-e-vlbi_VDIF_8000-1024-16-2-Current-verdict:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric verdict'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-1024-16-2'
  european-e-vlbi_VDIF_8000-1024-16-2-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric loss'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-1024-16-2'
  european-e-vlbi_VDIF_8000-1024-16-2-Wire-rate:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric wire-rate'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-1024-16-2'
  european-e-vlbi_VDIF_8000-1024-16-2-Reordering:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric reordering'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-1024-16-2'
  european-e-vlbi_VDIF_8000-1024-16-2-Jitter:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-1024-16-2 --max-age PT10800S --metric jitter'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-1024-16-2'
  european-e-vlbi_VDIF_8000-2048-16-2-Current-verdict:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT10800S --metric verdict'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-2048-16-2'
  european-e-vlbi_VDIF_8000-2048-16-2-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT10800S --metric loss'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-2048-16-2'
  european-e-vlbi_VDIF_8000-2048-16-2-Wire-rate:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT10800S --metric wire-rate'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-2048-16-2'
  european-e-vlbi_VDIF_8000-2048-16-2-Reordering:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT10800S --metric reordering'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-2048-16-2'
  european-e-vlbi_VDIF_8000-2048-16-2-Jitter:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-2048-16-2 --max-age PT10800S --metric jitter'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-2048-16-2'
  european-e-vlbi_VDIF_8000-4096-32-2-Current-verdict:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-4096-32-2 --max-age PT10800S --metric verdict'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-4096-32-2'
  european-e-vlbi_VDIF_8000-4096-32-2-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-4096-32-2 --max-age PT10800S --metric loss'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-4096-32-2'
  european-e-vlbi_VDIF_8000-4096-32-2-Wire-rate:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-4096-32-2 --max-age PT10800S --metric wire-rate'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-4096-32-2'
  european-e-vlbi_VDIF_8000-4096-32-2-Reordering:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-4096-32-2 --max-age PT10800S --metric reordering'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-4096-32-2'
  european-e-vlbi_VDIF_8000-4096-32-2-Jitter:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Latest run'
    description: 'The latest udpmon run of this path and mode'
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/bin/udpmon check --archive %maUrl --sender %row.map.data --receiver %col.map.data --series VDIF_8000-4096-32-2 --max-age PT10800S --metric jitter'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: 'https://vlbi.example.net/pair?sender=%row.map.data&receiver=%col.map.data&series=VDIF_8000-4096-32-2'
  european-e-vlbi_latency-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Loss'
    description: "Loss, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_loss.pl -w 0.001 -c 0.1 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl'
  european-e-vlbi_latency-back-Loss:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Loss'
    description: "Loss, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_loss.pl -w 0.001 -c 0.1 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl'
  european-e-vlbi_trace-Path-count:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Path count'
    description: "Path count, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_traceroute.pl -w :1 -c :2 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-traceroute-viewer/index.cgi?mahost=%maUrl&stime=yesterday&etime=now'
  european-e-vlbi_trace-back-Path-count:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Path count'
    description: "Path count, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_traceroute.pl -w :1 -c :2 -u %maUrl -s %row.map.data -d %col.map.data -r 2700'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-traceroute-viewer/index.cgi?mahost=%maUrl&stime=yesterday&etime=now'
  european-e-vlbi_tcp-Throughput:
    type: 'net.es.maddash.checks.PSNagiosCheck'
    name: 'Throughput'
    description: "Throughput, by perfSONAR's own check"
    checkInterval: 600
    retryInterval: 60
    retryAttempts: 1
    timeout: 60
    params:
      command: '/usr/lib64/nagios/plugins/check_throughput.pl -p tcp -w 1: -c .5: -u %maUrl -s %row.map.data -d %col.map.data -r 43200'
      maUrl:
        default: 'https://archive.example.net/esmond/perfsonar/archive/'
      graphUrl: '/perfsonar-graphs/?source=%row.map.data&dest=%col.map.data&url=%maUrl'
grids:
  -
    name: 'European e-VLBI - VDIF_8000-1024-16-2 - Current verdict'
    rows: 'european-e-vlbi_VDIF_8000-1024-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-1024-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-1024-16-2-Current-verdict'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Carries the mode'
      warning: 'Marginal'
      critical: 'Does not carry the mode'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-1024-16-2 - Loss'
    rows: 'european-e-vlbi_VDIF_8000-1024-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-1024-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-1024-16-2-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to loss-warn'
      warning: 'Over loss-warn'
      critical: 'Over loss-fail'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-1024-16-2 - Wire rate'
    rows: 'european-e-vlbi_VDIF_8000-1024-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-1024-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-1024-16-2-Wire-rate'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Short of the mode by up to 0.2 %'
      warning: 'Over 0.2 %'
      critical: 'Over 1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-1024-16-2 - Reordering'
    rows: 'european-e-vlbi_VDIF_8000-1024-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-1024-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-1024-16-2-Reordering'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Reordered by up to 100 places'
      warning: 'Over 100 places'
      critical: 'Over 1000 places'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-1024-16-2 - Jitter'
    rows: 'european-e-vlbi_VDIF_8000-1024-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-1024-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-1024-16-2-Jitter'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Delay varies by up to 10 ms'
      warning: 'Over 10 ms'
      critical: 'Over 100 ms'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-2048-16-2 - Current verdict'
    rows: 'european-e-vlbi_VDIF_8000-2048-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-2048-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-2048-16-2-Current-verdict'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Carries the mode'
      warning: 'Marginal'
      critical: 'Does not carry the mode'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-2048-16-2 - Loss'
    rows: 'european-e-vlbi_VDIF_8000-2048-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-2048-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-2048-16-2-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to loss-warn'
      warning: 'Over loss-warn'
      critical: 'Over loss-fail'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-2048-16-2 - Wire rate'
    rows: 'european-e-vlbi_VDIF_8000-2048-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-2048-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-2048-16-2-Wire-rate'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Short of the mode by up to 0.2 %'
      warning: 'Over 0.2 %'
      critical: 'Over 1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-2048-16-2 - Reordering'
    rows: 'european-e-vlbi_VDIF_8000-2048-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-2048-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-2048-16-2-Reordering'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Reordered by up to 100 places'
      warning: 'Over 100 places'
      critical: 'Over 1000 places'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-2048-16-2 - Jitter'
    rows: 'european-e-vlbi_VDIF_8000-2048-16-2-row'
    columns: 'european-e-vlbi_VDIF_8000-2048-16-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-2048-16-2-Jitter'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Delay varies by up to 10 ms'
      warning: 'Over 10 ms'
      critical: 'Over 100 ms'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-4096-32-2 - Current verdict'
    rows: 'european-e-vlbi_VDIF_8000-4096-32-2-row'
    columns: 'european-e-vlbi_VDIF_8000-4096-32-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-4096-32-2-Current-verdict'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Carries the mode'
      warning: 'Marginal'
      critical: 'Does not carry the mode'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-4096-32-2 - Loss'
    rows: 'european-e-vlbi_VDIF_8000-4096-32-2-row'
    columns: 'european-e-vlbi_VDIF_8000-4096-32-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-4096-32-2-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to loss-warn'
      warning: 'Over loss-warn'
      critical: 'Over loss-fail'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-4096-32-2 - Wire rate'
    rows: 'european-e-vlbi_VDIF_8000-4096-32-2-row'
    columns: 'european-e-vlbi_VDIF_8000-4096-32-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-4096-32-2-Wire-rate'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Short of the mode by up to 0.2 %'
      warning: 'Over 0.2 %'
      critical: 'Over 1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-4096-32-2 - Reordering'
    rows: 'european-e-vlbi_VDIF_8000-4096-32-2-row'
    columns: 'european-e-vlbi_VDIF_8000-4096-32-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-4096-32-2-Reordering'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Reordered by up to 100 places'
      warning: 'Over 100 places'
      critical: 'Over 1000 places'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - VDIF_8000-4096-32-2 - Jitter'
    rows: 'european-e-vlbi_VDIF_8000-4096-32-2-row'
    columns: 'european-e-vlbi_VDIF_8000-4096-32-2-col'
    checks:
      - 'european-e-vlbi_VDIF_8000-4096-32-2-Jitter'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Delay varies by up to 10 ms'
      warning: 'Over 10 ms'
      critical: 'Over 100 ms'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - One-way to correlator - Loss'
    rows: 'european-e-vlbi_latency-row'
    columns: 'european-e-vlbi_latency-col'
    checks:
      - 'european-e-vlbi_latency-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to 0.001 %'
      warning: 'Over 0.001 %'
      critical: 'Over 0.1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - One-way from correlator - Loss'
    rows: 'european-e-vlbi_latency-back-row'
    columns: 'european-e-vlbi_latency-back-col'
    checks:
      - 'european-e-vlbi_latency-back-Loss'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'Loss up to 0.001 %'
      warning: 'Over 0.001 %'
      critical: 'Over 0.1 %'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - Route to correlator - Path count'
    rows: 'european-e-vlbi_trace-row'
    columns: 'european-e-vlbi_trace-col'
    checks:
      - 'european-e-vlbi_trace-Path-count'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'One route'
      warning: 'Two routes'
      critical: 'More routes'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - Route from correlator - Path count'
    rows: 'european-e-vlbi_trace-back-row'
    columns: 'european-e-vlbi_trace-back-col'
    checks:
      - 'european-e-vlbi_trace-back-Path-count'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'One route'
      warning: 'Two routes'
      critical: 'More routes'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
  -
    name: 'European e-VLBI - TCP to correlator - Throughput'
    rows: 'european-e-vlbi_tcp-row'
    columns: 'european-e-vlbi_tcp-col'
    checks:
      - 'european-e-vlbi_tcp-Throughput'
    rowOrder: 'alphabetical'
    colOrder: 'alphabetical'
    excludeSelf: 1
    columnAlgorithm: 'all'
    statusLabels:
      ok: 'At least 1 Gbit/s'
      warning: 'Under 1 Gbit/s'
      critical: 'Under 0.5 Gbit/s'
      notrun: 'Idle, or not checked yet'
      unknown: 'No recent run, not measured or inconclusive'
    report: 'vlbi-udpmon'
dashboards:
  -
    name: 'European e-VLBI'
    grids:
      -
        name: 'European e-VLBI - VDIF_8000-1024-16-2 - Current verdict'
      -
        name: 'European e-VLBI - VDIF_8000-1024-16-2 - Loss'
      -
        name: 'European e-VLBI - VDIF_8000-1024-16-2 - Wire rate'
      -
        name: 'European e-VLBI - VDIF_8000-1024-16-2 - Reordering'
      -
        name: 'European e-VLBI - VDIF_8000-1024-16-2 - Jitter'
      -
        name: 'European e-VLBI - VDIF_8000-2048-16-2 - Current verdict'
      -
        name: 'European e-VLBI - VDIF_8000-2048-16-2 - Loss'
      -
        name: 'European e-VLBI - VDIF_8000-2048-16-2 - Wire rate'
      -
        name: 'European e-VLBI - VDIF_8000-2048-16-2 - Reordering'
      -
        name: 'European e-VLBI - VDIF_8000-2048-16-2 - Jitter'
      -
        name: 'European e-VLBI - VDIF_8000-4096-32-2 - Current verdict'
      -
        name: 'European e-VLBI - VDIF_8000-4096-32-2 - Loss'
      -
        name: 'European e-VLBI - VDIF_8000-4096-32-2 - Wire rate'
      -
        name: 'European e-VLBI - VDIF_8000-4096-32-2 - Reordering'
      -
        name: 'European e-VLBI - VDIF_8000-4096-32-2 - Jitter'
      -
        name: 'European e-VLBI - One-way to correlator - Loss'
      -
        name: 'European e-VLBI - One-way from correlator - Loss'
      -
        name: 'European e-VLBI - Route to correlator - Path count'
      -
        name: 'European e-VLBI - Route from correlator - Path count'
      -
        name: 'European e-VLBI - TCP to correlator - Throughput'
reports:
  -
    id: 'vlbi-udpmon'
    rule:
      type: 'forEachSite'
      rule:
        type: 'matchFirst'
        rules:
          -
            type: 'rule'
            selector:
              type: 'site'
            match:
              type: 'statusThreshold'
              status: 2
              threshold: 0.0001
            problem:
              severity: 2
              category: 'PERFORMANCE'
              message: 'A path fails'
          -
            type: 'rule'
            selector:
              type: 'site'
            match:
              type: 'statusThreshold'
              status: 3
              threshold: 0.0001
            problem:
              severity: 3
              category: 'CONFIGURATION'
              message: 'A path has no recent, conclusive run'
          -
            type: 'rule'
            selector:
              type: 'site'
            match:
              type: 'statusThreshold'
              status: 1
              threshold: 0.0001
            problem:
              severity: 1
              category: 'PERFORMANCE'
              message: 'A path is marginal'
