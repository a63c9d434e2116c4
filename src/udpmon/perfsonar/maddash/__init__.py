"""MaDDash: the plugins and grid entries for its agent, and a configuration without one."""
