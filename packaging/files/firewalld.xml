<?xml version="1.0" encoding="utf-8"?>
<service>
  <short>udpmon</short>
  <description>Paced UDP tests of VLBI links: control and data for 'udpmon serve' on port 14233, and data between two pScheduler nodes on port 5201.</description>
  <port protocol="tcp" port="14233"/>
  <port protocol="udp" port="14233"/>
  <port protocol="udp" port="5201"/>
</service>
