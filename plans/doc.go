// Package plans holds example platform files, for fmmplan's --platform flag
// and for programs that want them built in.
package plans
