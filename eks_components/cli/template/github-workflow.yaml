# Checks and rehearses each pull request. It needs no AWS credentials and no Pulumi login.
name: EKS
on:
  pull_request:
  push:
    branches: [main]  # Pull requests share only what was cached on the default branch.
permissions:
  contents: read
concurrency:
  group: eks-${{ github.ref }}
  cancel-in-progress: true
jobs:
  rehearse:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        stack: [STACKS]
    env:
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2  # A pull request is checked out as a merge, whose first parent is its base.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - uses: actions/cache@v5
        with:
          path: ~/.cache/eks-components/tools-*
          key: eks-components-${{ hashFiles('requirements.txt') }}
      - name: Install
        run: |
          pip install -r requirements.txt
          eks-components --version  # It must be there already: the name on PyPI is not this project's.
          pip install 'eks-components[policy,sandbox]'
          python -m eks_components.sandbox.tools
      - name: Check
        run: eks-components check . --stack "$STACK"
      - name: Rehearse
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: |
          old="$RUNNER_TEMP/base"
          git worktree add --detach "$old" HEAD^1
          steps=(.)
          if git ls-tree -r --name-only HEAD^1 | grep -F "Pulumi.$STACK." > /dev/null; then steps=("$old" .); fi
          # To see what happens to your applications, add: --workloads PATH
          eks-components rehearse "${steps[@]}" --stack "$STACK" --format markdown >> "$GITHUB_STEP_SUMMARY"
