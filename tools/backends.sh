# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables
# Sourced by the scripts that share the backends out between this CPU and the emulators.

# Other targets are built by an older Rust than Cargo.toml asks for; see CONTRIBUTING.md.
use_cross_rust() {
    PATH=${SM4_TOOLS:-$HOME/.cache/sm4-simd}/rust/bin:$PATH
    # shellcheck disable=SC2329 # it stands in for the command from here on
    cargo() { command cargo "$1" --ignore-rust-version "${@:2}"; }
}

BOCHS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/bochs/run")
# The CPUs that Bochs can be, in the order to try them.
BOCHS_MODELS="tigerlake arrow_lake"

# What a RISC-V build needs for `zksed` and the carry-less GHASH, and what qemu then needs.
ZKSED_FLAGS=-Ctarget-feature=+zksed,+zbkc
ZKSED_CPU=zksed=true,zbkc=true

# only LIST WORDS: the words that are in the list.
only() { for word in $2; do if grep -qxF "$word" <<<"${1// /$'\n'}"; then echo "$word"; fi; done; }

# without LIST WORDS: the words that are not.
without() { for word in $2; do grep -qxF "$word" <<<"${1// /$'\n'}" || echo "$word"; done; }

# with_words WORDS COMMAND...: runs the command with each word as a further argument.
with_words() {
    local words
    read -ra words <<<"${1//$'\n'/ }"
    "${@:2}" "${words[@]}"
}

# in_bochs SUBJECT BACKENDS COMMAND...: for each model that is the first to have some of the backends,
# runs the command with those as further arguments. It fails if no model has one of them.
in_bochs() {
    local subject=$1 left=$2 model found
    for model in $BOCHS_MODELS; do
        [[ $left ]] || break
        found=$(SM4_BOCHS_CPU=$model "$BOCHS" "$subject" backends) || exit
        found=$(only "$found" "$left")
        if [[ $found ]]; then SM4_BOCHS_CPU=$model with_words "$found" "${@:3}"; fi
        left=$(without "$found" "$left")
    done
    [[ -z $left ]] || { echo "no model of Bochs runs $left" >&2 && exit 1; }
}
