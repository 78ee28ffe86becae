# What the steps share. $scratch is an empty directory that lasts for the run.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/fmmplan-ci

fail() {
    echo "$*" >&2
    exit 1
}

# debian PACKAGE... installs those that are missing.
debian() {
    local missing=() sudo=() package
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q ' installed$' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda PACKAGE... prints the prefix of an environment that holds them, from conda-forge.
conda() {
    local prefix
    prefix=$tools/conda-$(echo "$*" | cksum | cut -d ' ' -f 1)
    if [ ! -e "$prefix/complete" ]; then
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return
        touch "$prefix/complete"
    fi
    echo "$prefix"
}

# main_job BIN plans and applies with the commands in BIN, away from the checkout.
main_job() (
    cd "$(mktemp -d -p "$scratch")"
    awk 'BEGIN { for (i = 0; i < 20000; i++) print cos(i / 20), sin(i / 20), i / 10000 }' >points.txt
    awk 'BEGIN { for (i = 0; i < 20000; i++) print sin(i * i) }' >u.txt
    "$1/fmmplan" --version
    "$1/fmmplan" build points.txt -k 12.5 -o helix.plan
    "$1/fmmexec" apply helix.plan u.txt -o v.npy --check 200
    "$1/fmmexec" demo --points 20000
)
