name: armnn-deploy

on: [push, pull_request]

permissions:
  contents: read

env:
  TOOL_URL: "https://example.com/armnn-deploy.git"

jobs:
  build:
    runs-on: ubuntu-latest
    # The libraries' sources come from Debian's archive.
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        board: ["armv7-wandboard"]

    env:
      BOARD: ${{ matrix.board }}
    steps:
      - name: Install git and Python
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git openssh-client python3-venv

      - uses: actions/checkout@v4

      - name: Install armnn-deploy
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install "git+${TOOL_URL:?set the variable ARMNN_DEPLOY_GIT_URL}"
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"

      - name: Install the cross compiler, and name its libraries
        id: libraries
        run: |
          armnn-deploy doctor --target "$BOARD" --install-tools
          key=$(armnn-deploy cache key --target "$BOARD")
          echo "key=$key" >> "$GITHUB_OUTPUT"

      - uses: actions/cache@v4
        with:
          path: armnn-libraries.tgz
          key: armnn-deploy-${{ steps.libraries.outputs.key }}

      - name: Build, audit and run under QEMU
        run: |
          if [ -f armnn-libraries.tgz ]; then armnn-deploy cache restore armnn-libraries.tgz; fi
          armnn-deploy build --target "$BOARD" --package
          if [ ! -f armnn-libraries.tgz ]; then armnn-deploy cache save armnn-libraries.tgz; fi

      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ strategy.job-index }}
          path: out/*/*.tar.gz
