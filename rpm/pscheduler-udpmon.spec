# For EL9. 'make rpm' makes the source tarball and stamps udpmon.__version__ in here.

# pscheduler-rpm defines this, but the build should not need perfSONAR's repository.
%{!?_pscheduler_classes:%global _pscheduler_classes %{_libexecdir}/pscheduler/classes}

# It fails while the database is down. pScheduler then does it when it next starts.
%global warmboot pscheduler internal warmboot || :

Name:           pscheduler-udpmon
Version:        1.1.0
Release:        1%{?dist}
Summary:        Paced UDP tests of VLBI links, for perfSONAR
License:        Apache-2.0
Group:          Applications/Internet
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  python3-devel >= 3.8
BuildRequires:  systemd-rpm-macros
# The manual pages and the completion come from the command's own parsers.
BuildRequires:  python3-defusedxml
BuildRequires:  python3-jinja2
BuildRequires:  python3-jsonschema
BuildRequires:  python3-pyyaml
BuildRequires:  python3-requests

%description
Will this path carry this VLBI observing mode, and if not, whose fault is it?
This is the source of the udpmon command and of its pScheduler plugins.


%package -n udpmon
Summary:        Paced UDP tests of VLBI links
Requires:       python3 >= 3.8
Requires:       python3-defusedxml >= 0.6
Requires:       python3-jinja2 >= 2.10
Requires:       python3-jsonschema >= 3.2
Requires:       python3-pyyaml >= 5.3
Requires:       python3-requests >= 2.22
Requires(post): coreutils
Requires(post): shadow-utils
Requires(post): util-linux
Recommends:     ethtool
# Only 'udpmon watch --interface' loads it.
Recommends:     libpcap

%description -n udpmon
udpmon sends a paced UDP stream with the packet size and rate of a VLBI
observing mode, and says whether the path carried it. This package has the
command, its library and its engine. It needs no pScheduler, so it can go on
a recorder.


%package -n pscheduler-test-udpmon
Summary:        Test type for paced UDP streams in pScheduler
BuildArch:      noarch
Requires:       udpmon = %{version}-%{release}
Requires:       pscheduler-server >= 4.4.0

%description -n pscheduler-test-udpmon
The udpmon test type: its options, its validation and its result formats.


%package -n pscheduler-tool-udpmon
Summary:        Tool that runs udpmon tests in pScheduler
BuildArch:      noarch
Requires:       udpmon = %{version}-%{release}
Requires:       pscheduler-test-udpmon = %{version}-%{release}
Requires:       pscheduler-server >= 4.4.0
Requires:       jq

%description -n pscheduler-tool-udpmon
The tool that runs udpmon tests within the site policy, and the limits rule
that keeps high rates for known requesters.


%package -n pscheduler-archiver-vlbi
Summary:        Archiver of udpmon results for pScheduler
BuildArch:      noarch
Requires:       udpmon = %{version}-%{release}
Requires:       pscheduler-server >= 4.4.0
Requires(pre):  pscheduler-account
Requires(post): udpmon = %{version}-%{release}

%description -n pscheduler-archiver-vlbi
The vlbi archiver stores udpmon results in SQLite, esmond or OpenSearch.


%package -n pscheduler-bundle-udpmon
Summary:        Everything that a perfSONAR node needs for udpmon tests
BuildArch:      noarch
Requires:       pscheduler-test-udpmon = %{version}-%{release}
Requires:       pscheduler-tool-udpmon = %{version}-%{release}
Requires:       pscheduler-archiver-vlbi = %{version}-%{release}

%description -n pscheduler-bundle-udpmon
Installs the udpmon test, the udpmon tool and the vlbi archiver. Both ends of
a task need all three.


%package -n udpmon-mesh
Summary:        Mesh examples and MaDDash plugins for udpmon
BuildArch:      noarch
Requires:       udpmon = %{version}-%{release}

%description -n udpmon-mesh
Example station lists, and the check, report and visualization plugins with
which pSConfig's MaDDash agent draws udpmon grids.


%package -n udpmon-site
Summary:        Web site and plots for udpmon results
BuildArch:      noarch
Requires:       udpmon = %{version}-%{release}
Requires:       python3-flask >= 2.0
Requires:       python3-matplotlib >= 3.4
Requires:       python3-waitress >= 1.4
Requires(pre):  shadow-utils
Requires(post): udpmon = %{version}-%{release}

%description -n udpmon-site
The commands 'udpmon report' and 'udpmon site': plots of each run, and a web
site that shows a mesh and starts tests. Its service is off until enabled.


%prep
%setup -q

%build
%set_build_flags
%make_build --no-print-directory -C engine BUILD=../build/engine

%install
PYTHON=%{__python3} SITELIB=%{python3_sitelib} CLASSES=%{_pscheduler_classes} \
    UNITDIR=%{_unitdir} packaging/install %{buildroot} udpmon udpmon-mesh udpmon-site \
    pscheduler-test-udpmon pscheduler-tool-udpmon pscheduler-archiver-vlbi
# The methods' accounts cannot write bytecode, and start too slowly without it.
%{__python3} -m compileall -q --invalidation-mode checked-hash \
    -d %{python3_sitelib}/udpmon %{buildroot}%{python3_sitelib}/udpmon
# EL has no ufw.
rm -r %{buildroot}%{_sysconfdir}/ufw
mkdir -p %{buildroot}%{_sharedstatedir}/udpmon/hold
touch %{buildroot}%{_sharedstatedir}/udpmon/hold/hold.json

%check
for plugin in test/udpmon tool/udpmon archiver/vlbi; do
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=%{buildroot}%{python3_sitelib} \
        %{buildroot}%{_pscheduler_classes}/$plugin/enumerate </dev/null
done


%post -n udpmon
%{_libexecdir}/udpmon/prepare-state || :
%systemd_post udpmon-serve.service udpmon-sysctl.service udpmon-watch.service
# Now, and not only from the next boot.
if [ -d /run/systemd/system ] && systemctl --quiet is-enabled udpmon-sysctl.service; then
    systemctl daemon-reload || :
    systemctl restart udpmon-sysctl.service || :
fi

%preun -n udpmon
%systemd_preun udpmon-serve.service udpmon-sysctl.service udpmon-watch.service
# Measurements are the site's, so an archive goes only if nothing was ever stored in it.
if [ $1 -eq 0 ] && [ ! -s %{_sharedstatedir}/udpmon/runs.sqlite ]; then
    rm -f %{_sharedstatedir}/udpmon/runs.sqlite
fi

%postun -n udpmon
%systemd_postun_with_restart udpmon-serve.service udpmon-watch.service

%posttrans -n pscheduler-test-udpmon
%{warmboot}

%postun -n pscheduler-test-udpmon
[ $1 -ne 0 ] || %{warmboot}

%posttrans -n pscheduler-tool-udpmon
%{warmboot}

%postun -n pscheduler-tool-udpmon
[ $1 -ne 0 ] || %{warmboot}

%post -n pscheduler-archiver-vlbi
%{_libexecdir}/udpmon/prepare-state || :

%posttrans -n pscheduler-archiver-vlbi
%{warmboot}

%postun -n pscheduler-archiver-vlbi
[ $1 -ne 0 ] || %{warmboot}

%pre -n udpmon-site
getent group udpmon-site >/dev/null || groupadd --system udpmon-site
getent passwd udpmon-site >/dev/null ||
    useradd --system --gid udpmon-site --home-dir /nonexistent --no-create-home \
        --shell /sbin/nologin --comment "udpmon web site" udpmon-site

%post -n udpmon-site
%{_libexecdir}/udpmon/prepare-state || :
%systemd_post udpmon-site.service

%preun -n udpmon-site
%systemd_preun udpmon-site.service

%postun -n udpmon-site
%systemd_postun_with_restart udpmon-site.service
[ $1 -ne 0 ] || rm -rf %{_localstatedir}/cache/udpmon-site


%files -n udpmon
%license LICENSE
%doc %{_datadir}/doc/udpmon
%{_bindir}/udpmon
%{_mandir}/man1/udpmon*.1*
%{python3_sitelib}/udpmon
%exclude %{python3_sitelib}/udpmon/views/report
%exclude %{python3_sitelib}/udpmon/site
%dir %{_libexecdir}/udpmon
%{_libexecdir}/udpmon/prepare-state
%{_libexecdir}/udpmon/raise-sysctl
%{_libexecdir}/udpmon/udpmon-engine
%dir %{_sysconfdir}/udpmon
%config(noreplace) %{_sysconfdir}/udpmon/policy.json
%config(noreplace) %{_sysconfdir}/udpmon/serve.conf
%config(noreplace) %{_sysconfdir}/udpmon/sysctl.conf
%config(noreplace) %{_sysconfdir}/udpmon/watch.conf
%{_unitdir}-preset/80-udpmon.preset
%{_unitdir}/udpmon-serve.service
%{_unitdir}/udpmon-sysctl.service
%{_unitdir}/udpmon-watch.service
%dir %{_datadir}/udpmon
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/udpmon
%dir %{_prefix}/lib/firewalld
%dir %{_prefix}/lib/firewalld/services
%{_prefix}/lib/firewalld/services/udpmon.xml
%ghost %verify(not user group mode) %dir %{_sharedstatedir}/udpmon
%ghost %verify(not user group mode) %dir %{_sharedstatedir}/udpmon/hold
%ghost %verify(not user group) %{_sharedstatedir}/udpmon/hold/hold.json

%files -n pscheduler-test-udpmon
%{_pscheduler_classes}/test/udpmon

%files -n pscheduler-tool-udpmon
%{_pscheduler_classes}/tool/udpmon
%{_libexecdir}/udpmon/add-limits-rule
%{_datadir}/udpmon/add-limits-rule.jq
%{_datadir}/udpmon/limits-rule.json

%files -n pscheduler-archiver-vlbi
%{_pscheduler_classes}/archiver/vlbi
%config(noreplace) %attr(0640,root,pscheduler) %{_sysconfdir}/udpmon/archives.json

%files -n pscheduler-bundle-udpmon

%files -n udpmon-mesh
%{_datadir}/udpmon/mesh-configs
%{_prefix}/lib/perfsonar

%files -n udpmon-site
%{python3_sitelib}/udpmon/views/report
%{python3_sitelib}/udpmon/site
%config(noreplace) %attr(0640,root,udpmon-site) %{_sysconfdir}/udpmon/site.yaml
%{_unitdir}/udpmon-site.service


%changelog
* Wed Dec 30 2026 The pscheduler-udpmon maintainers <maintainers@example.org> - 1.1.0-1
- Judge whose loss it is packet by packet, and read the counters under VLANs
  and bonds.
- Name a ramp's rate and mode only where they have passed.
- Complete sweeps, MTU searches and latency tests on long paths.
- Read more kinds of station list, and state the limits of typed input.
- Keep a run's figures through an outage or a lost control connection.
- Add the measurement diagnose, routes, segments and the command why.
- Add schedule and preflight, which test an experiment from its VEX file.
- Add watch and its service, which follow the real streams.
- Add round, a shared secret for serve, /metrics and alert rules.
- Add circuit, which lists, books, accepts and releases NSI circuits.
- Spread flows over several threads, and add tests from and to disks.
- Correct the site's pages, and keep what was typed in its forms.
- Require python3-defusedxml, and recommend libpcap.

* Fri Dec 25 2026 The pscheduler-udpmon maintainers <maintainers@example.org> - 1.0.0-1
- First release.
