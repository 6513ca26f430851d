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
      - uses: actions/checkout@v7
        with:
          ref: main # not the commit that queued this job: the job before it may have pushed since
          persist-credentials: false # keeps the token out of the agents' reach
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install
        env:
          SOURCE: ${{ vars.RECONCILE_SOURCE }}
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap # the agents' sandbox
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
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
        shell: bash
        run: |
          gh auth setup-git
          git config user.name "reconcile"
          git config user.email "reconcile@users.noreply.github.com"
          git add --all
          git diff --cached --quiet && exit 0
          git commit --message "Reconcile"
          job=$(git rev-parse --short HEAD)

          # If this step fails, the work is left on a branch: after a force push, without history.
          branch=refs/heads/reconcile-$job
          orphan=$(git commit-tree -m "Reconcile" "$job^{tree}")
          trap 'git push origin "$job:$branch" || git push origin "$orphan:$branch"' EXIT

          export GIT_LITERAL_PATHSPECS=1 # a note's name may hold * or [
          # Else a new note in a folder that this job has emptied would follow the others out.
          git config merge.directoryRenames false
          # Records that were pushed meanwhile are added to this job's, and replace none.
          git config merge.records.driver 'grep -vxF -f %O -f %A %B >> %A || test $? = 1'
          echo '/.reconcile/**/*.jsonl merge=records' >> .git/info/attributes

          # If both sides made a file of one name, both stay: ours may be a note that we moved.
          make_way() {
            git diff -z --name-only --no-renames --diff-filter=A HEAD...FETCH_HEAD |
              while IFS= read -r -d '' path; do
                [[ $path != .reconcile/* && $(git ls-tree HEAD -- "$path") ]] || continue
                git diff --quiet HEAD FETCH_HEAD -- "$path" && continue
                name=${path##*/}
                stem=${name%.*}
                ending=" (Conflicted copy reconcile $(git rev-parse --short HEAD))${name#"$stem"}"
                git mv -- "$path" "${path%"$name"}$stem$ending" ||
                  git mv -- "$path" "${path%"$name"}Long name$ending"
                git commit --message "Make way for $path"
              done
          }

          # What was pushed wins, be it an edit, a move or a deletion. Our version stays in history.
          merge() {
            git merge --no-ff --no-commit --strategy-option theirs FETCH_HEAD ||
              test -e .git/MERGE_HEAD # only a conflict leaves the merge open
            git diff-files -z --name-only --diff-filter=U |
              while IFS= read -r -d '' path; do
                case $path in
                  # The state is ours, and so is a file that git has moved out of a folder's way.
                  .reconcile/* | *~HEAD) git restore --ours -- "$path" ;;
                  *) git restore --theirs -- "$path" ;;
                esac
                git update-index --add --remove -- "$path"
              done
            git commit --message "Merge what was pushed meanwhile"
          }

          for seconds in 0 2 10 30 60; do
            sleep "$seconds"
            git fetch origin main || continue
            if ! git merge-base --is-ancestor FETCH_HEAD HEAD; then
              make_way
              merge
            fi
            if git push origin HEAD:main; then
              trap - EXIT
              exit 0
            fi
          done
          exit 1
