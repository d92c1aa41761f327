#!/bin/sh
# Writes the fixture: a repository of 30 commits, each of which edits one line.
set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_DATE=2026-01-01T00:00:00Z GIT_COMMITTER_DATE=2026-01-01T00:00:00Z
git init --quiet --initial-branch=main --template= repository
cd repository
for n in $(seq 30); do
    seq 100 | sed "s/^/setting /; 50s/.*/version $n/" >settings.txt
    git add settings.txt
    git -c user.name=Example -c user.email=example@example.org commit --quiet -m "Release $n"
done
