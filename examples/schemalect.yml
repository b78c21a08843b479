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
      - uses: actions/checkout@v4

      - name: Install Schemalect
        env:
          SCHEMALECT_REPOSITORY: ${{ vars.SCHEMALECT_REPOSITORY }}
          RUSTUP_TOOLCHAIN: stable
        run: |
          rustup toolchain install stable --profile minimal
          cargo install --locked --git "$SCHEMALECT_REPOSITORY" --features cli schemalect

      # Export your schemas here, for example:
      # - run: npm ci && node export.mjs > schemas/ticket.json

      - run: schemalect snapshot
      - run: schemalect verify

      # This judges the schemas as written. If you normalize them before sending, remove it, or list
      # the rules that you accept under `allow` in schemalect.toml.
      - run: schemalect check --format github
