// Command fmmsolve computes the radar cross section of a perfectly conducting
// mesh, or the sound field around a soft or rigid one.
package main

import (
	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
)

func main() {
	cli.CollectOften()
	cli.Main(newRoot())
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "fmmsolve",
		Short: "Radar cross sections and sound fields from a surface mesh",
		Long: `Radar cross sections and sound fields from a surface mesh.

A MESH is a Gmsh (.msh), STL, OBJ, PLY or Nastran (.nas, .bdf) file.`,
	}
	root.AddCommand(rcsCommand(), acousticCommand(), inspectCommand(), demoCommand())
	return root
}
