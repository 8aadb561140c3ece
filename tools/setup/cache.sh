# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What is downloaded or slow to build is kept outside the checkout, keyed by its inputs.

caches=${XDG_CACHE_HOME:-${HOME:-}/.cache}/ane

# keyed NAME INPUT_FILE...: prints the entry's path.
keyed() {
    local key
    key=$(cat "${@:2}" | sha256sum)
    echo "$caches/$1-${key:0:16}"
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

# pip is given no freedom, so the list has to name everything.
make_environment() {
    step "Installing $(basename "$1") into $PWD"
    python3 -m venv .
    bin/pip install --quiet --no-deps --only-binary :all: -r "$1"
}

# provide_environment NAME REQUIREMENTS: prints the directory of a Python environment.
provide_environment() {
    local entry
    entry=$(keyed "environments/$1" "$2" <(python3 -c 'import sys; print(sys.base_prefix, sys.version)'))
    fill "$entry" make_environment "$2" >&2
    echo "$entry"
}
