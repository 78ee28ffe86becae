# go install of the committed tree, through a git URL that leads to a local clone.
module=$(go list -m)
git init -q --bare "$scratch/origin.git"
git -C "$scratch/origin.git" fetch -q --update-shallow "$PWD" HEAD:refs/tags/v0.0.1
go mod download
downloaded=file://$(go env GOMODCACHE)/cache/download
(
    cd "$scratch"
    export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$scratch/origin.git.insteadOf GIT_CONFIG_VALUE_0=https://$module
    export GIT_ALLOW_PROTOCOL=file GOPRIVATE=${module%/*} GOPROXY=$downloaded,$(go env GOPROXY)
    GOMODCACHE=$scratch/modules GOBIN=$scratch/installed go install -trimpath "$module/cmd/...@v0.0.1"
)
main_job "$scratch/installed"
