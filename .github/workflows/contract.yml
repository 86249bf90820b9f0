name: Contract

# Only by hand, as it spends tokens on someone's server.
on:
  workflow_dispatch:
    inputs:
      base-url:
        description: The server to test, ending in /v1
        required: true
        default: https://api.ukdataatlas.com/v1

permissions:
  contents: read

concurrency: contract

jobs:
  contract:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - name: Test the server
        shell: bash # which fails if any part of a pipe does
        env:
          BASE_URL: ${{ inputs.base-url }}
        run: go test ./internal/contract -v -run '^TestContract$' -base-url "$BASE_URL" | tee contract.txt
      - name: Show what differs
        if: ${{ !cancelled() }}
        run: sed -n '/^Contract test of/,$p' contract.txt | sed -E '/^(ok|FAIL)\b/d' >> "$GITHUB_STEP_SUMMARY"
