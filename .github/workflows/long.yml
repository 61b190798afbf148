name: long

on:
  schedule:
    - cron: "17 2 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long:
    runs-on: ubuntu-latest
    # .ci/install needs root on Debian 12.
    container: debian:12
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    steps:
      - run: apt-get update -qq && apt-get install -qq build-essential bzip2 ca-certificates curl git xz-utils
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: gcc=16 nodejs=26 openjdk=25 python=3.15 pip
          init-shell: none
      # Only these programs go in PATH, so that the linker and the other tools stay those of Debian.
      - run: |
          tools=$MAMBA_ROOT_PREFIX/envs/tools/bin
          mkdir -p "$HOME/bin"
          ln -s "$tools"/{gcc,java,node,npm,pip,python3} "$HOME/bin"
          printf '%s\n' "$HOME/bin" "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: curl -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain 1.100
      - run: .ci/run
        env:
          SM4_LONG: 1
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: logs
          path: target/ci/*.log
