# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What is downloaded or slow to build is kept outside the checkout, keyed by its inputs.

qemu_dir=$root/tests/qemu
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ane/qemu

# cache_entry NAME INPUT_FILE...
cache_entry() {
    local key
    key=$(cat "${@:2}" | sha256sum)
    echo "$cache/$1-${key:0:16}"
}

# locked PATH COMMAND...
locked() (
    mkdir -p "$(dirname "$1")"
    exec {lock}>"$1.lock"
    flock "$lock"
    "${@:2}"
)

fill_unless_complete() {
    [[ ! -e $1/complete ]] || return 0
    rm -rf "$1"
    mkdir -p "$1"
    (cd "$1" && "${@:2}")
    touch "$1/complete"
}

# fill ENTRY COMMAND...: runs COMMAND in the empty entry, unless an earlier call got to its end.
fill() { locked "$1" fill_unless_complete "$@"; }
