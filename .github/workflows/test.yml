name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt --no-self-update
      - run: cargo +stable fmt --check
      - run: cargo +stable clippy --all-features --all-targets --locked -- -D warnings
      - run: cargo +stable doc --all-features --no-deps --locked
        env:
          RUSTDOCFLAGS: -D warnings
      - run: cargo +stable fmt --all --check
        working-directory: tools
      - run: cargo +stable clippy --all-targets --locked -- -D warnings
        working-directory: tools
        if: runner.arch == 'X64'

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
        rust: [stable]
        include:
          - os: ubuntu-latest
            rust: "1.100"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install ${{ matrix.rust }} --profile minimal --no-self-update
      - name: Name the backend that this CPU should get
        run: |
          backend=$(.github/expected-backend)
          echo "SM4_EXPECT_BACKEND=$backend" | tee -a "$GITHUB_ENV"
        env:
          RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
      - run: cargo +${{ matrix.rust }} test --all-features --locked

  memcheck:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: sudo apt-get update -qq && sudo apt-get install -qq valgrind
      - run: tools/ct/run memcheck
