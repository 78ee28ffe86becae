// Package cli holds what the project's commands share: running a command with
// signals and one-line errors, the version, wavenumber flags, checks on output
// files, progress on a terminal, and printing.
package cli
