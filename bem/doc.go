// Package bem solves scattering by triangle surfaces with boundary elements,
// on the multipole product.
//
// [Conductor] gives the radar cross section of perfect conductors, and
// [Acoustic] the sound field around soft or rigid bodies. Time goes as e^{−iωt}.
//
// Every equation is Galerkin's method with one plan for all iterations and
// angles. The plan sums over quadrature points; a sparse matrix replaces its
// terms between nearby triangles by accurate integrals; and block GMRES,
// preconditioned by inverses of overlapping patches, solves for as many
// right-hand sides as the rank of the incident waves.
package bem
