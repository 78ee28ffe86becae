// Package mesh reads, repairs, generates and writes triangle surfaces.
//
// [Read] takes Gmsh 2.2 and 4.1, STL, OBJ, PLY and Nastran files. It splits
// polygons, reduces higher-order elements to their corners, welds duplicate
// vertices and winds every closed body outward. [Mesh.Check] names what no
// repair can make solvable.
package mesh
