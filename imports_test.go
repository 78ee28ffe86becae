package fmm_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// rows orders the packages. A package, with those in its folder, imports only from earlier rows.
var rows = [][]string{
	{"kernels", "internal/parallel", "internal/atomicfile", "internal/clouds", "internal/spell"},
	{"internal/octree", "internal/operators"},
	{"internal/arrayio", "internal/comm", "mesh"},
	{"plan"},
	{"costmodel"},
	{"partition", "schedule", "exec", "plans", "internal/clitest"},
	{"internal/planner", "cuda"},
	{"."},
	{"bem", "internal/cli"},
	{"cmd", "bench", "examples"},
}

func family(dir string) (name string, row int) {
	for row, names := range rows {
		if i := slices.IndexFunc(names, func(n string) bool { return dir == n || strings.HasPrefix(dir, n+"/") }); i >= 0 {
			return names[i], row
		}
	}
	return "", -1
}

func TestPackagesImportOnlyFromAbove(t *testing.T) {
	files := 0
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if len(file) > 1 && file[0] == '.' {
			return nil
		}
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		own, row := family(path.Dir(filepath.ToSlash(file)))
		for _, spec := range source.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/fmmplan/fmm"); ours {
				other, otherRow := family(path.Clean("./" + dir))
				if other != own && otherRow >= row || own == "exec" && other == "costmodel" {
					t.Errorf("%s imports %s", file, spec.Path.Value)
				}
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Errorf("read %d files: %v", files, err)
	}
}
