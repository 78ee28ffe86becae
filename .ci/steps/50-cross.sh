for system in linux/arm64 darwin/arm64 windows/arm64 windows/amd64; do
    echo "$system"
    CGO_ENABLED=0 GOOS=${system%/*} GOARCH=${system#*/} go build ./...
done
