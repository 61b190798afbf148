name: bench

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bench:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: mkdir figures && lscpu >figures/cpu.txt && rustc +stable --version >figures/rustc.txt
      - run: cargo +stable bench --locked --bench peers | tee figures/peers.md "$GITHUB_STEP_SUMMARY"
      - run: cargo +stable bench --locked --bench sm4 -- --noplot | tee figures/backends.txt
      - uses: actions/upload-artifact@v7
        with:
          name: figures-${{ matrix.os }}
          path: figures
          if-no-files-found: error
