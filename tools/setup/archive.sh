# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Downloads from Debian's archive through a private apt configuration, so that the machine's own
# sources and architectures stay as they are.

# mirror_of SUITE: the mirror that this machine uses for it.
mirror_of() {
    # shellcheck disable=SC2016 # apt expands these.
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk -v suite="$1" '$1 == suite && !seen++ { print $2 } END { exit !seen }' ||
        die "apt has no source for Debian's $1 suite."
}

archive() { apt-get -qq -c "$PWD/apt/apt.conf" "$@"; }

# open_archive ARCHITECTURE SOURCE_LINE...: prepares `archive` in the current directory.
open_archive() {
    mkdir -p apt/{lists/partial,cache,parts}
    printf '%s\n' "${@:2}" >apt/sources.list
    : >apt/status
    cat >apt/apt.conf <<EOF
Dir::Etc::sourcelist "$PWD/apt/sources.list";
Dir::Etc::sourceparts "$PWD/apt/parts";
Dir::State::lists "$PWD/apt/lists";
Dir::State::status "$PWD/apt/status";
Dir::Cache "$PWD/apt/cache";
APT::Architecture "$1";
#clear APT::Architectures;
APT::Architectures { "$1"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
EOF
    archive update --error-on=any
}

# source_line deb|deb-src SUITE [SUITE_ON_THE_SAME_MIRROR]
source_line() {
    local mirror
    mirror=$(mirror_of "${3:-$2}")
    echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main"
}
