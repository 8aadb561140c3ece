# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guest's kernel.

# unpack_linux current|6.12
unpack_linux() {
    local package=linux-source-$1 line
    if [[ $1 == current ]]; then
        line=$(source_line deb trixie-backports bookworm)
        open_archive arm64 "$line"
        package=$(apt-cache -c apt/apt.conf pkgnames linux-source- | sort -V | tail -n 1)
    else
        line=$(source_line deb bookworm-security)
        open_archive arm64 "$line"
    fi
    step "Unpacking $package"
    archive download "$package"
    dpkg-deb --fsys-tarfile "$package"_*.deb | tar -xO --wildcards "*/$package.tar.xz" |
        xz -dT0 | tar -x --strip-components=1
    rm -r apt "$package"_*.deb
    # The engine sits behind three DARTs, and 6.12 allows a device two.
    sed -i '/^#define MAX_DARTS_PER_DEVICE/s/2$/3/' drivers/iommu/apple-dart.c
}

# compile_linux SOURCE FRAGMENT...
compile_linux() {
    local source=$1 dropped
    local make=(make -s -C "$source" O="$PWD" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
    shift
    step "Building Linux $("${make[@]}" kernelversion) into $PWD"
    "${make[@]}" tinyconfig >/dev/null
    "$source/scripts/kconfig/merge_config.sh" -m .config "$@" >/dev/null
    "${make[@]}" olddefconfig

    # Kconfig silently drops an option whose dependencies are unmet.
    dropped=$(grep -h '^CONFIG_' "$@" | grep -vxFf .config) &&
        die "these did not reach the kernel's configuration: $dropped"

    # "modules" writes Module.symvers, which an out-of-tree build needs.
    "${make[@]}" -j "$(job_count)" Image modules
}

# provide_linux current|6.12 debug|fast: prints the directory of the built kernel.
provide_linux() {
    local inputs=("${BASH_SOURCE[0]}") fragments=("$qemu_dir"/linux/{base,"$1","$2"}.config)
    local source built
    source=$(cache_entry "linux-source-$1" "${inputs[@]}")
    fill "$source" unpack_linux "$1" >&2
    built=$(cache_entry "linux-$1-$2" "${inputs[@]}" "${fragments[@]}" "$source/Makefile")
    fill "$built" compile_linux "$source" "${fragments[@]}" >&2
    echo "$built"
}
