debian libopenmpi-dev openmpi-bin pkg-config
GOBIN=$tools/bin go install honnef.co/go/tools/cmd/staticcheck@v0.8.1
packages=(./internal/comm ./cmd/fmmexec ./bench/ranks)
go vet -tags mpi "${packages[@]}"
"$tools/bin/staticcheck" -tags mpi "${packages[@]}"
go test -tags mpi -p 1 "${packages[@]}"
