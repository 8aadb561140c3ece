# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The steps that tools/quickstart and the scripts in tests/ share.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=$(realpath -m "${ANE_BUILD_DIR:-$root/build}")
export ANE_BUILD_DIR=$build_dir

step() { printf '\n== %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "$(basename "$0")" "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

project_version() { sed -n "/^project(/,/^)/s/^ *version: '\(.*\)',$/\1/p" "$root/meson.build"; }

# accept_no_arguments USAGE ARGUMENT...
accept_no_arguments() {
    (($# > 1)) || return 0
    if [[ $2 == -h || $2 == --help ]]; then
        echo "$1"
        exit 0
    fi
    printf 'Unknown argument: %s\n\n%s\n' "$2" "$1" >&2
    exit 2
}

# listed_packages debian|fedora PURPOSE...
listed_packages() {
    local family=$1 purpose debian fedora
    shift
    while read -r purpose debian fedora; do
        [[ -n $purpose && " $* " == *" $purpose "* ]] || continue
        if [[ $family == debian ]]; then echo "$debian"; elif [[ $fedora != - ]]; then echo "$fedora"; fi
    done <"$root/tools/setup/packages.txt" | sort -u
}

is_installed() {
    if [[ $1 == debian ]]; then
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$2" 2>/dev/null) =~ (^|$'\n')installed ]]
    else
        rpm --quiet -q --whatprovides "$2"
    fi
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_with_apt() {
    # One unreachable repository fails the update, though the packages may all be in the others.
    as_root apt-get -q update || true
    # Two builds may start together, as they do in the tests.
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 install -y \
        --no-install-recommends "$@"
}

# install_packages PURPOSE...: installs those that are missing, and otherwise does nothing.
install_packages() {
    local family installer package missing=()
    if have dnf && [[ ! -e /etc/debian_version ]]; then
        family=fedora installer=(as_root dnf install -y)
    elif have apt-get; then
        family=debian installer=(install_with_apt)
    else
        step "Found neither apt-get nor dnf; assuming the equivalents of these are installed"
        listed_packages debian "$@" >&2
        return
    fi
    for package in $(listed_packages "$family" "$@"); do
        is_installed "$family" "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || have sudo ||
        die "sudo is not installed. Install these as root, then run this again: ${missing[*]}"
    step "Installing ${missing[*]}"
    "${installer[@]}" "${missing[@]}" ||
        die "could not install the packages. Mend the error above, then run this again."
}

available_memory_mib() {
    local key kib limit mib=0
    while read -r key kib _; do
        if [[ $key == MemAvailable: ]]; then mib=$((kib / 1024)); fi
    done </proc/meminfo
    # In a container, /proc/meminfo describes the host.
    limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null) || true
    if [[ $limit =~ ^[0-9]+$ ]] && ((limit >> 20 < mib)); then mib=$((limit >> 20)); fi
    echo "$mib"
}

# One compiler for each core, as far as memory allows.
job_count() {
    local mib_per_job=1500 cores fitting
    cores=$(nproc)
    fitting=$(($(available_memory_mib) / mib_per_job))
    echo "${ANE_JOBS:-$((fitting < 1 ? 1 : fitting < cores ? fitting : cores))}"
}

# sharing_ccache SOURCE_ROOT COMMAND...: with relative paths and one locale, every copy of the
# sources shares ccache's entries.
sharing_ccache() {
    env -u LC_ALL -u LC_CTYPE -u LC_MESSAGES LANG=C.UTF-8 CCACHE_BASEDIR="$1" CCACHE_NOHASHDIR=1 \
        "${@:2}"
}

# build TARGET...
build() { sharing_ccache "$root" ninja -C "$build_dir" -j "$(job_count)" "$@"; }

# attempt NAME COMMAND...: a failure is kept for `conclude`, so that one run shows them all.
failures=()
attempt() {
    step "$1"
    "${@:2}" || failures+=("$1")
}

conclude() {
    ((${#failures[@]} == 0)) || die "failed:$(printf ' [%s]' "${failures[@]}")"
}
