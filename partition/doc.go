// Package partition cuts the work of a layout into tasks, and shares them among ranks.
package partition
