#!/bin/sh
# Runs each fuzz test for the time given. Go fuzzes only one at a time.
set -eu
git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=: read -r file declaration; do
	echo "${declaration#func } in ${file%/*}"
	go test -run='^$' -fuzz="^${declaration#func }\$" -fuzztime="$1" "./${file%/*}" </dev/null
done
