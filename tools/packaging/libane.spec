# SPDX-License-Identifier: MIT
# For Fedora Asahi Remix. Documentation/installing.md says how to build it.

# The plugin for ONNX Runtime: --with onnxruntime, given the headers of 1.24 or later.
%bcond_with onnxruntime

Name:           libane
Version:        0.1.0
Release:        1%{?dist}
Summary:        Runtime for Apple's Neural Engine
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cli11-devel
BuildRequires:  dtc
BuildRequires:  eigen3-devel
BuildRequires:  fmt-devel
BuildRequires:  gcc-c++
BuildRequires:  highway-devel
BuildRequires:  json-devel
BuildRequires:  libdrm-devel
BuildRequires:  liburing-devel
BuildRequires:  make
BuildRequires:  meson
BuildRequires:  ninja-build
BuildRequires:  onnx-devel
BuildRequires:  pkgconf-pkg-config
BuildRequires:  protobuf-devel
BuildRequires:  python3
BuildRequires:  python3-devel
BuildRequires:  stb_image-devel
BuildRequires:  tbb-devel
BuildRequires:  xxhash-devel

%global runtime %{name}%{?_isa} = %{version}-%{release}
%global compiler %{name}-compiler%{?_isa} = %{version}-%{release}
# These are loaded by their path, and nothing links them.
%global __provides_exclude_from ^%{_libdir}/ane/

%description
Loads compiled neural networks and runs them on the Neural Engine of an M1, or
on a mock of it.

%package compiler
Summary:        ONNX compiler for Apple's Neural Engine
Requires:       %{runtime}

%description compiler
Compiles ONNX models to programs for the Neural Engine of an M1.

%package devel
Summary:        Development files for Apple's Neural Engine
Requires:       %{compiler}

%description devel
The C and C++ headers and the pkg-config files of libane and libane-compiler.

%package plugins
Summary:        Adapters from other programs to Apple's Neural Engine
Requires:       %{compiler}

%description plugins
The libraries that are loaded by their path.

%package -n python3-ane
Summary:        Python interface to Apple's Neural Engine
Requires:       %{compiler}
Requires:       python3-numpy
Recommends:     %{name}-plugins
Recommends:     python3-zmq

%description -n python3-ane
The module ane, which runs ONNX models and compiled programs on NumPy arrays,
and ane-frigate, an object detector for Frigate.

%package -n ane-tools
Summary:        Commands for Apple's Neural Engine
Requires:       %{compiler}

%description -n ane-tools
ane-run, ane-compile, ane-dump and ane-selftest, with the manual and an example
network.

%package -n ane-dkms
Summary:        Driver for Apple's Neural Engine
License:        (GPL-2.0-only OR MIT) AND MIT
BuildArch:      noarch
Requires:       dkms
Requires:       dtc
Requires:       python3 >= 3.11
# Without this, dkms would bring in kernel-devel, which is for the kernel with 4 KiB pages.
Requires:       kernel-16k-devel
Requires(preun): dkms
Requires(preun): python3

%description -n ane-dkms
The sources of ane.ko for DKMS, its udev rule, and the device-tree overlays. The
driver has never run on silicon. Installing this does not change the device tree
that the machine boots with: "ane-dt apply" does, and removing this undoes that.

%prep
%autosetup

%build
%meson -Donnxruntime=%{?with_onnxruntime:enabled}%{!?with_onnxruntime:disabled}
%meson_build

%install
%meson_install
DESTDIR=%{buildroot} tools/packaging/driver/install

# In an upgrade, the old package's preun runs after the new one's post, and would undo it.
%posttrans -n ane-dkms
dkms add -m ane -v %{version} || :
for headers in /lib/modules/*/build/; do
    [ ! -d "$headers" ] || dkms install -m ane -v %{version} -k "$(basename "${headers%/build/}")" || :
done
%{_usrsrc}/ane-%{version}/check-kernels

%preun -n ane-dkms
[ "$1" != 0 ] || %{_bindir}/ane-dt remove || :
dkms remove -m ane -v %{version} --all || :

%preun -n python3-ane
[ "$1" != 0 ] || [ ! -d /run/systemd/system ] || systemctl disable --now ane-frigate.service || :

%posttrans -n python3-ane
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart ane-frigate.service; } || :

%files
%license LICENSE
%{_libdir}/libane.so.0*

%files compiler
%{_libdir}/libane-compiler.so.0*

%files devel
%{_includedir}/ane/
%{_includedir}/libane/
%{_libdir}/libane.so
%{_libdir}/libane-compiler.so
%{_libdir}/pkgconfig/*.pc
%{_mandir}/man3/libane.3*

%files plugins
%{_libdir}/ane/

%files -n python3-ane
%{python3_sitelib}/ane/
%{python3_sitelib}/ane-ort.pth
%pycached %{python3_sitelib}/_ane_ort.py
%{_bindir}/ane-frigate
%{_mandir}/man1/ane-frigate.1*
%{_prefix}/lib/systemd/system/ane-frigate.service
%{_prefix}/lib/sysusers.d/ane-frigate.conf

%files -n ane-tools
%{_bindir}/ane-{compile,dump,run,selftest}
%{_mandir}/man1/ane-{compile,dump,run,selftest}.1*
%{_datadir}/bash-completion/
%{_datadir}/fish/
%{_datadir}/zsh/
%dir %{_datadir}/ane
%{_datadir}/ane/example/
%{_datadir}/doc/libane/

%files -n ane-dkms
%license LICENSE
%{_bindir}/ane-{dt,overlay}
%{_mandir}/man1/ane-{dt,overlay}.1*
%{_prefix}/lib/udev/rules.d/70-ane.rules
%dir %{_datadir}/ane
%{_datadir}/ane/dt/
%{_datadir}/ane/overlays/
%{_usrsrc}/ane-%{version}/
