// Package partition cuts the work of a layout into tasks.
package partition
