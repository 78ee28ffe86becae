// Package clouds generates the point clouds and densities that the tests, the
// demonstration and the benchmark share. Everything is seeded: the same name
// and size give the same points.
package clouds
