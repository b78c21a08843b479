# Copy to .github/workflows/, and set the repository variable SCHEMALECT_REPOSITORY to the Git URL
# of Schemalect. The commands take their paths and targets from schemalect.toml.
name: Schemas

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  schemalect:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # A pull request is checked out as a merge, whose first parent is its base.

      - name: Install Schemalect
        env:
          SCHEMALECT_REPOSITORY: ${{ vars.SCHEMALECT_REPOSITORY }}
          RUSTUP_TOOLCHAIN: stable
        run: |
          rustup toolchain install stable --profile minimal
          cargo install --locked --git "$SCHEMALECT_REPOSITORY" --features cli schemalect

      # Export your schemas here, for example:
      # - run: npm ci && node export.mjs > schemas/ticket.json

      - name: What the pull request breaks
        if: github.event_name == 'pull_request'
        shell: bash # With this, a failure in a pipe fails the step.
        run: schemalect diff --against HEAD^1 --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - run: schemalect snapshot
      - run: schemalect verify

      # This judges the schemas as written. If you normalize them before sending, remove it, or list
      # the rules that you accept under `allow` in schemalect.toml.
      - run: schemalect check --format github
