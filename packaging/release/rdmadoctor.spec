# Packages the files that make-dist has staged, without changing the binary.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
# Uses gzip, so that rpm on CentOS 7 can unpack the package.
%global _binary_payload w9.gzdio
%global _buildhost localhost

Name: rdmadoctor
Version: %{release_version}
Release: 1
Summary: Say why RDMA does not work, and how to fix it
License: MIT AND LGPL-2.1-only AND BSD-3-Clause AND ISC AND CC0-1.0

%description
rdmadoctor examines a Linux machine or container, or the path between
machines. For each problem it gives the cause, the evidence, and the command
that fixes it. It does not depend on the RDMA libraries, and reports it if they
are missing.

%install
cp -a %{staged}/. %{buildroot}

%files
%defattr(-,root,root)
/usr/bin/rdmadoctor
/usr/share/bash-completion/completions/rdmadoctor
/usr/share/fish/vendor_completions.d/rdmadoctor.fish
/usr/share/zsh/site-functions/_rdmadoctor
%doc /usr/share/man/man1/rdmadoctor.1.gz
%dir /usr/share/doc/rdmadoctor
%license /usr/share/doc/rdmadoctor/LICENSE
%license /usr/share/doc/rdmadoctor/NOTICES
%doc /usr/share/doc/rdmadoctor/README.md
%doc /usr/share/doc/rdmadoctor/docs
%doc /usr/share/doc/rdmadoctor/packaging
