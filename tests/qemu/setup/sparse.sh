# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Debian 12's sparse cannot parse the current kernel, whose build then skips it.

compile_sparse() {
    local line
    step "Building sparse into $PWD"
    line=$(source_line deb-src forky bookworm)
    open_archive "$(dpkg --print-architecture)" "$line"
    archive source --download-only sparse
    dpkg-source --no-check -x sparse_*.dsc source >/dev/null
    make -s -C source -j "$(job_count)" CC=gcc CFLAGS=-O1 sparse &>build.log ||
        die "see $PWD/build.log"
    mv source/sparse .
    rm -r apt source sparse_*
}

# provide_sparse: prints the program's path.
provide_sparse() {
    local entry
    entry=$(cache_entry sparse "${BASH_SOURCE[0]}")
    fill "$entry" compile_sparse >&2
    echo "$entry/sparse"
}
