// Package arrayio reads and writes point clouds and the fields that live on
// them, as NumPy .npy files or as text.
//
// A file's contents, not its name, decide how it is read. Whatever is returned
// is finite and has the expected shape; anything else is an error that names
// the file, the place and the cause. Memory is allocated for the data that a
// file holds, never for what its header claims.
package arrayio
