// Package exec binds a plan to memory and kernels, and computes products with it.
//
// Binding builds the operator tables and index lists once. A product then only
// calls kernels, in the order that package replay gives, and allocates nothing.
// Each task owns what it writes and sums in a fixed order, so the bits of a
// result do not depend on which worker ran what.
//
// Inside, lengths are in root edges and each right-hand side is scaled to about 1,
// so the user's units never strain the range of float32.
package exec
