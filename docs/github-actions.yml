name: reconcile

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

concurrency:
  group: reconcile
  cancel-in-progress: false

permissions:
  contents: write

jobs:
  tick:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main # not the commit that queued this job: the job before it may have pushed since
          persist-credentials: false # keeps the token out of the agents' reach
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        env:
          SOURCE: ${{ vars.RECONCILE_SOURCE }}
        run: |
          pip install "$SOURCE"
          npm install --global @anthropic-ai/claude-code
      - name: Tick
        timeout-minutes: 110
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: reconcile --ci
      - name: Commit outputs and state, also after a failure
        if: always()
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git config user.name "reconcile"
          git config user.email "reconcile@users.noreply.github.com"
          git add --all
          git diff --cached --quiet && exit 0
          git commit --message "Reconcile"
          # Notes that were pushed meanwhile win a conflict. This job's version stays in history.
          git pull --no-rebase --no-edit --strategy-option theirs origin main
          git push origin HEAD:main
