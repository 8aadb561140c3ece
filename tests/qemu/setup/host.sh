# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guest is put together from Debian 12's packages and sources, with its cross compiler.

# Exits with 77, which Meson counts as a skip, on any other system. In CI that is a failure.
require_debian_12() {
    grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release && return
    [[ ${CI:-} != true ]] || die "the emulated tests need Debian 12."
    echo "Skipped: the emulated tests need Debian 12; a container will do." >&2
    exit 77
}
