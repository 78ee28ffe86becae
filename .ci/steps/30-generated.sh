# Regenerates in a copy, so that the checkout is never changed.
mkdir "$scratch/generated"
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$scratch/generated"
cp -R "$scratch/generated" "$scratch/committed"
(cd "$scratch/generated" && go generate ./kernels/...)
diff -rq "$scratch/committed" "$scratch/generated" || fail "generated files are out of date: run go generate ./kernels/..."
