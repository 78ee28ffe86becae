# The commands, the C library and the Fortran module, from an archive that has been moved.
debian make g++ gfortran pkgconf
make -s -C cmd/libfmm clean archive DIST="$scratch/dist"
mkdir "$scratch/unpacked"
tar -xzf "$scratch"/dist/fmmplan-*.tar.gz -C "$scratch/unpacked" --strip-components=1
make -s -C cmd/libfmm clean check PREFIX="$scratch/unpacked"
main_job "$scratch/unpacked/bin"
