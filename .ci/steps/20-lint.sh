unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || fail "gofmt would change: $unformatted"
GOBIN=$tools/bin go install honnef.co/go/tools/cmd/staticcheck@v0.8.1
for module in $(find . -name go.mod -not -path '*/testdata/*' -exec dirname {} \;); do
    (cd "$module" && go vet ./... && "$tools/bin/staticcheck" ./...)
done
